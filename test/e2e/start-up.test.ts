/** What an editor's first session must not wait for. */
import { expect } from "vitest"
import { test } from "../support/test.ts"

/** Loaded into the agent: it lists Node's modules and our chunks as the answer to `session/new` leaves. */
const PROBE = `const fs = require("node:fs")
const { readFileSync } = fs
const chunks = []
fs.readFileSync = (path, ...rest) => (/command.[^/]*cjs$/.test(path) && chunks.push(path), readFileSync(path, ...rest))
const { stdout } = process
const { _write } = stdout
stdout._write = (text, ...rest) => {
  if (String(text).includes('"result":{"sessionId"'))
    fs.writeFileSync(__dirname + "/loaded", JSON.stringify({ chunks, modules: process.moduleLoadList }))
  _write.call(stdout, text, ...rest)
}`

test("a session opens from one chunk and without node:crypto, in a project with rules too", async ({ box }) => {
  box.write("../probe.cjs", PROBE)
  box.write(".claude/settings.json", '{"permissions": {"deny": ["Bash(rm:*)", "WebSearch", "mcp__db"]}}')
  await box.editor({ env: { NODE_OPTIONS: `--require ${box.root}/probe.cjs` } })
  const { chunks, modules } = JSON.parse(box.read("../loaded"))
  expect(chunks).toEqual([expect.stringContaining("main-acp")])
  expect(modules).toContain("NativeModule net")
  expect(modules).not.toContain("NativeModule crypto")
})
