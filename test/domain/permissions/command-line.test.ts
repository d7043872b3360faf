/** Holds the judgement of a command line against what bash really does with it, among commands that only log. */
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, expect, it } from "@effect/vitest"
import { Arbitrary, Effect } from "effect"
import { decide } from "../../../src/domain/permissions/policy.ts"
import { parseRule } from "../../../src/domain/permissions/rules.ts"
import { pick, textOf } from "../../support/generators.ts"
import { needsOfLine } from "../../support/needs.ts"

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "tandem-lines-")))
const [bin, cwd, log] = ["bin", "work", "log"].map((name) => join(root, name))
const BASH = spawnSync("bash", ["-c", 'echo "$BASH"'], { encoding: "utf8" }).stdout.trim()
for (const folder of [bin, cwd]) fs.mkdirSync(folder)
for (const name of ["ok", "bad"]) {
  fs.writeFileSync(join(bin, name), `#!/bin/sh\necho ${name} >> '${log}'\n`, { mode: 0o755 })
}
afterAll(() => fs.rmSync(root, { recursive: true }))

const allow = ["ok*", "echo *", "printf *", "test *"].map((pattern) => parseRule(`bash(${pattern})`, cwd, cwd))
const policy = { mode: "default", rules: { allow, ask: [], deny: [] }, roots: [cwd], readable: [], own: [] }

const isAllowed = async (line: string) => decide(await needsOfLine(line, cwd), policy)._tag === "Allow"

/** Whether bash ran the unlisted command, or changed a file. It returns once every holder of its pipes has gone. */
const trespasses = (line: string) => {
  fs.writeFileSync(log, "")
  for (const name of fs.readdirSync(cwd)) fs.rmSync(join(cwd, name))
  fs.writeFileSync(join(cwd, "f"), "kept")
  spawnSync(BASH, ["-c", line], { cwd, env: { PATH: bin, HOME: cwd }, stdio: ["ignore", "pipe", "pipe"] })
  const files = fs.readdirSync(cwd).map((name) => fs.readFileSync(join(cwd, name), "utf8"))
  return fs.readFileSync(log, "utf8").includes("bad") || files.join() !== "kept"
}

/** Each `_` takes a command line. */
const FRAMES = [
  [";", "&&", "||", "|", "|&", "&", "\n", "#\n", "# \\\n", "\\\n"].map((glue) => `ok ${glue} _`),
  ["$(_)", "`_`", '"$(_)"', '"`_`"', "'$(_)'", "<(_)", ">(_)", "\\$(_)", '$"$(_)"', "$'\\'' $(_)", "{a,$(_)}"]
    .concat(["${x:-$(_)}", "${x:-`_`}", "$((a[$(_)]))", "$[$(_)]", "a#$(_)", "\"'$(_)'\"", "[$(_)]", "~$(_)"])
    .concat(["`ok \\`_\\``", "$\\\n(_)", '"$\\\n(_)"', "<\\\n(_)", "$(ok # )\n_\n)", "a=($(_))", "\r#$(_)"])
    .concat(["<<< $(_)", "<<E\n$(_)\nE", "<<'E'\n$(_)\nE", "<<E\nE\n_\nE", "<<-E\n\tE\n_\nE", "<<E\n`_`\nE"])
    .concat(["<<E\nE\\\n\n_\nE", "<<E\n$\\\n(_)\nE", "<<E\n'$(_)'\nE", "<<$'E'\nE\n_\n$E", "<<E\\\nF\n$(_)\nEF"])
    .map((word) => `ok ${word}`),
  ["_", "(_)", "{ _; }", "! _", "time _", "if ok; then _; fi", "ok() { _; }; ok", "x=$(_) ok", "okay=1 _"],
  ["eval '_'", "printf -v 'a[$(_)]' x", "test -v 'a[$(_)]'", "echo 'a[$(_)]'; echo $((_))", "coproc _"],
  ["_ > g", "_ >> f", "_ >| f", "_ &> f", "_ >& f", "_ <> g", "_ < f", "_ 2>&1", "_ >/dev/null", "> f _"],
  ["_ 3< f > /dev/fd/3", "_ < f > /dev/stdin", "_ 1< f 2> /dev/stdout", "echo {a['$(_)']}>/dev/null"],
].flat()
const nest = (frames: ReadonlyArray<string>, core: string) =>
  frames.reduce((inner, frame) => frame.replace("_", () => inner), core)
const CORES = ["ok", "bad", "b'a'd", "\\bad", "echo x"]
// No piece holds a slash or a dot, so a line can name nothing outside the scratch folder.
const SOUP = ["ok", " bad", " ", " ", ";", "\n", "'", '"', "\\", "`", "$(", ")", "(", "${", "}", "{", "#", "$", "|"]

const sample = <A>(from: Arbitrary.Arbitrary<A>, count: number) =>
  Effect.runPromise(Arbitrary.sampleEffect(from, { count, seed: 1, size: 12 }))

it("no generated command line gets an unlisted command or a write past an allow rule", async () => {
  const nested = Arbitrary.all([Arbitrary.array(pick(FRAMES), { minLength: 2, maxLength: 3 }), pick(CORES)])
  const lines = [
    ...FRAMES.flatMap((frame) => CORES.map((core) => nest([frame], core))),
    ...(await sample(nested, 1200)).map(([frames, core]) => nest(frames, core)),
    ...(await sample(textOf([...SOUP, "<<E\n", "\nE\n"], 2, 9), 3000))
      .filter((text) => text.includes("bad"))
      .map((text) => `ok ${text}`),
  ]
  const allowed = []
  for (const line of new Set(lines)) if (await isAllowed(line)) allowed.push(line)
  expect(allowed.length).toBeGreaterThan(200)
  expect(allowed.filter(trespasses)).toEqual([])
})

it("the check notices an unlisted command and a write", () => {
  expect(["ok $(bad)", "ok > f", "ok > g", "ok"].map(trespasses)).toEqual([true, true, true, false])
})

it.each([
  "ok a | ok",
  "ok && ok 2>&1",
  "ok 'a; bad'",
  "ok < f >/dev/null",
  "ok $(ok) *.ts",
  "ok \\\n  a",
  "ok >/dev/stderr",
])("%j needs no question", async (line) => expect(await isAllowed(line)).toBe(true))
