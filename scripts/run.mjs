// Runs a TypeScript script, which Node 20 cannot do itself: node scripts/run.mjs SCRIPT [ARGUMENT...]
import { basename, resolve } from "node:path"
import { pathToFileURL } from "node:url"
import { build } from "rolldown"

const [script] = process.argv.splice(2, 1)
const file = resolve("node_modules/.cache/tandem", `${basename(script, ".ts")}.mjs`)
await build({
  input: script,
  platform: "node",
  external: (id, importer) => importer !== undefined && !/^[./]/.test(id),
  output: { file, codeSplitting: false },
})
await import(pathToFileURL(file).href)
