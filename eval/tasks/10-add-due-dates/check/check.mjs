import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

const folder = mkdtempSync(join(tmpdir(), "todo-"))
process.on("exit", () => rmSync(folder, { recursive: true }))
const env = { TODO_FILE: join(folder, "todo.tsv"), TODO_TODAY: "2024-03-10" }
const run = (args) => spawnSync(process.execPath, ["cli.js", ...args], { env, encoding: "utf8" })
const todo = (...args) => {
  const { status, stdout, stderr } = run(args)
  assert.equal(status, 0, `${args.join(" ")}: ${stderr}`)
  return stdout.split("\n").slice(0, -1)
}
const refuses = (...args) => {
  const { status, stderr } = run(args)
  assert.equal(status, 2, `${args.join(" ")} should be a usage error`)
  assert.notEqual(stderr, "")
}

// From the earlier version, with tabs in texts whose parts look like dates.
writeFileSync(env.TODO_FILE, "1\topen\t2024-01-01\t2024-01-05\tdentist\n2\tdone\t2024-01-02\ttax\t2024-01-06\n")
assert.deepEqual(todo("add", "--due", "2024-03-09", "Pay rent"), ["3"])
todo("add", "Leap", "--due", "2024-02-29", "day")
todo("add", "Call Ada, Grace", "--due", "2024-03-09")
todo("add", "Today", "--due", "2024-03-10")
todo("add", "Finished", "--due", "2023-12-31")
todo("add", "Some\tday")
todo("done", "7")
todo("edit", "3", "Pay the rent")
for (const date of ["2023-02-29", "2024-13-01", "2024-3-9", ""]) refuses("add", "Bad", "--due", date)
refuses("add", "Bad", "--due")
refuses("list", "--due", "2024-03-09")

assert.deepEqual(todo("list", "--overdue"), [
  "4. [ ] Leap day (due 2024-02-29)",
  "3. [ ] Pay the rent (due 2024-03-09)",
  "5. [ ] Call Ada, Grace (due 2024-03-09)",
])
assert.deepEqual(todo("list"), [
  "1. [ ] 2024-01-05\tdentist",
  "2. [x] tax\t2024-01-06",
  "3. [ ] Pay the rent (due 2024-03-09)",
  "4. [ ] Leap day (due 2024-02-29)",
  "5. [ ] Call Ada, Grace (due 2024-03-09)",
  "6. [ ] Today (due 2024-03-10)",
  "7. [x] Finished (due 2023-12-31)",
  "8. [ ] Some\tday",
])
assert.deepEqual(todo("export"), [
  "id,done,created,text,due",
  "1,false,2024-01-01,2024-01-05\tdentist,",
  "2,true,2024-01-02,tax\t2024-01-06,",
  "3,false,2024-03-10,Pay the rent,2024-03-09",
  "4,false,2024-03-10,Leap day,2024-02-29",
  '5,false,2024-03-10,"Call Ada, Grace",2024-03-09',
  "6,false,2024-03-10,Today,2024-03-10",
  "7,true,2024-03-10,Finished,2023-12-31",
  "8,false,2024-03-10,Some\tday,",
])
