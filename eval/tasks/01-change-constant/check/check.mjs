import assert from "node:assert/strict"
import { pathToFileURL } from "node:url"

const config = await import(pathToFileURL("config.js"))
assert.deepEqual({ ...config }, { HOST: "localhost", PORT: 8080, TIMEOUT_SECONDS: 30, MAX_RETRIES: 3 })
