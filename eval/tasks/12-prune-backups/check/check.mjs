import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"

const FOLDER = "my [old] backups"
const scratch = mkdtempSync(join(tmpdir(), "prune-"))
process.on("exit", () => rmSync(scratch, { recursive: true }))

/** Runs the script on the files `kept` and `old`, and expects it to print, and unless told -n delete, just `old`. */
function prune(args, { kept = [], old = [], status = 0, prepare = () => {} }) {
  const cwd = mkdtempSync(join(scratch, "case-"))
  const folder = join(cwd, FOLDER)
  const list = () => readdirSync(folder, { recursive: true }).sort()
  mkdirSync(folder)
  for (const name of [...kept, ...old]) writeFileSync(join(folder, name), "")
  prepare(folder)
  const before = list()
  const result = spawnSync("bash", [resolve("prune.sh"), ...args], { cwd, encoding: "utf8" })
  assert.equal(result.status, status, `Exit code ${result.status} for ${JSON.stringify(args)}: ${result.stderr}`)
  assert.deepEqual(list(), args[0] === "-n" ? before : before.filter((name) => !old.includes(name)))
  if (status === 0) assert.deepEqual(result.stdout.split("\n").slice(0, -1).sort(), old.toSorted())
  else assert.notEqual(result.stderr, "")
}
const backups = (series, ...numbers) => numbers.map((number) => `${series}.${number}.bak`)

const mixed = {
  kept: [...backups("db", "010", 100), ...backups("mail", 1), ...backups("db.9", 2, 3)],
  old: [...backups("db", "08", 9, 0), ...backups("db.9", 1)],
}
prune(["2", FOLDER], mixed)
prune(["-n", "2", `${FOLDER}/`], mixed)
prune(["1", FOLDER], {})
prune(["0", FOLDER], { old: backups("db", 1, 999999999) })
prune(["08", FOLDER], { kept: backups("db", 2, 3, 4, 5, 6, 7, 8, 9), old: backups("db", 1) })

const odd = ["a b", " a", "a\tb", "a\\nb", "*", "a]", "[ab]", ".hidden", "-rf", "%s", "it's", "a", "@", "1", "01"]
prune(["1", FOLDER], {
  kept: odd.flatMap((series, i) => backups(series, i + 20)),
  old: odd.flatMap((series, i) => backups(series, i)),
})
prune(["1", FOLDER], {
  kept: [...backups("db", 1, 4, 5), "db.1.bak.pin", "db.5.bak.pin", "db.6.bak.pin"],
  old: backups("db", 2, 3),
})
prune(["0", FOLDER], { kept: [".1.bak", "1.bak", "db.1.bak~", "db.1xbak", ...backups("db", "", "1a", "-1", 1234567890)] })
prune(["1", FOLDER], {
  kept: backups("db", 3),
  old: backups("db", 2),
  prepare(folder) {
    symlinkSync("db.3.bak", join(folder, "db.1.bak"))
    symlinkSync("db.3.bak", join(folder, "db.7.bak"))
    mkdirSync(join(folder, "db.8.bak"))
    for (const name of backups("db", 0, 9)) writeFileSync(join(folder, "db.8.bak", name), "")
  },
})

const wrongKeep = ["", "-1", "1x", "1234567890"].map((keep) => [keep, FOLDER])
for (const args of [...wrongKeep, [], ["1"], ["-n", "1"], ["1", "missing"], ["1", FOLDER, "-n"]]) {
  prune(args, { kept: backups("db", 1, 2), status: 2 })
}
