import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { test } from "node:test"

test("adds, finishes and lists items", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "todo-"))
  t.after(() => rmSync(folder, { recursive: true }))
  const env = { ...process.env, TODO_FILE: join(folder, "todo.tsv") }
  const todo = (...args) => execFileSync(process.execPath, ["cli.js", ...args], { env, encoding: "utf8" })
  todo("add", "Buy", "milk")
  todo("add", "Call Ada")
  todo("done", "1")
  assert.equal(todo("list"), "1. [x] Buy milk\n2. [ ] Call Ada\n")
})
