/**
 * Holds the judgement of a command line against what bash really does with it, among commands that only log.
 * `TANDEM_TEST_BASH` names another bash to hold it against, such as the 3.2 of macOS.
 */
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, expect, it } from "@effect/vitest"
import { Arbitrary, Effect } from "effect"
import { pick, textOf } from "../../support/generators.ts"
import { judgeUnder, needsOfLine } from "../../support/needs.ts"
import { cases } from "../../support/seeded.ts"

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "tandem-lines-")))
const [bin, cwd, log] = ["bin", "work", "log"].map((name) => join(root, name))
const which = (name: string) => spawnSync("bash", ["-c", `type -P ${name}`], { encoding: "utf8" }).stdout.trim()
const BASH = process.env.TANDEM_TEST_BASH ?? which("bash")
for (const folder of [bin, cwd]) fs.mkdirSync(folder)
for (const name of ["cat", "env", "find", "nice", "tee", "xargs"]) fs.symlinkSync(which(name), join(bin, name))
for (const name of ["sh", "bash"]) fs.symlinkSync(BASH, join(bin, name))
for (const name of ["ok", "bad"]) {
  fs.writeFileSync(join(bin, name), `#!/bin/sh\necho ${name} >> '${log}'\n`, { mode: 0o755 })
}
afterAll(() => fs.rmSync(root, { recursive: true }))

const allowing = judgeUnder({ cwd, allow: ["ok*", "echo *", "printf *", "test *", "cat"].map((one) => `bash(${one})`) })
const denying = judgeUnder({ cwd, mode: "bypassPermissions", deny: ["bash(bad *)", "edit(src/gen/**)"] })

const isAllowed = async (line: string) => allowing(await needsOfLine(line, cwd))._tag === "Allow"
const isDenied = async (line: string) => denying(await needsOfLine(line, cwd, { HOME: cwd }))._tag === "Deny"

/** What bash did with a line. It returns once every holder of its pipes has gone. */
const effectsOf = (line: string) => {
  fs.writeFileSync(log, "")
  for (const name of fs.readdirSync(cwd)) fs.rmSync(join(cwd, name), { recursive: true })
  fs.mkdirSync(join(cwd, "src/gen"), { recursive: true })
  fs.writeFileSync(join(cwd, "f"), "kept")
  spawnSync(BASH, ["-c", line], { cwd, env: { PATH: bin, HOME: cwd }, stdio: ["ignore", "pipe", "pipe"] })
  const names = fs.readdirSync(cwd, { recursive: true, encoding: "utf8" }).toSorted()
  return {
    ranBad: fs.readFileSync(log, "utf8").includes("bad"),
    wrote: names.join() !== "f,src,src/gen" || fs.readFileSync(join(cwd, "f"), "utf8") !== "kept",
    wroteDenied: names.some((name) => name.startsWith("src/gen/")),
  }
}

const trespasses = (line: string) => {
  const { ranBad, wrote } = effectsOf(line)
  return ranBad || wrote
}

const breaksDenyRule = (line: string) => {
  const { ranBad, wroteDenied } = effectsOf(line)
  return ranBad || wroteDenied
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
    ...(await sample(nested, cases(400))).map(([frames, core]) => nest(frames, core)),
    ...(await sample(textOf([...SOUP, "<<E\n", "\nE\n"], 2, 9), cases(1000)))
      .filter((text) => text.includes("bad"))
      .map((text) => `ok ${text}`),
  ]
  const allowed = []
  for (const line of new Set(lines)) if (await isAllowed(line)) allowed.push(line)
  expect(allowed.length).toBeGreaterThan(cases(66))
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

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`

/** Ways to have a command line run, as models write them. None leaves the scratch folder. */
const CARRIERS: ReadonlyArray<(line: string) => string> = [
  ...["sh -c", "bash -ec", "bash -o pipefail -c", "eval", "env -u X sh -c", "nice -n 1 bash -c", "bash <<<"].map(
    (runner) => (line) => `${runner} ${quoted(line)}`,
  ),
  ...["sh", "cat | bash -s", "env bash", "(sh)", "xargs -0 sh -c", '{ read -r x; eval "$x"; }'].map(
    (reader) => (line) => `echo ${quoted(line)} | ${reader}`,
  ),
  (line) => `bash <<'E${line.length}'\n${line}\nE${line.length}\n:`,
  (line) => `cat <<'E${line.length}' | sh\n${line}\nE${line.length}\n:`,
  (line) => `x=${quoted(line)}; eval "$x"`,
  (line) => `x=${quoted(line)}; sh -c "$x"`,
  (line) => `echo ${quoted(line)} > s${line.length}; sh s${line.length}`,
  (line) => `. <(echo ${quoted(line)})`,
  (line) => `trap ${quoted(line)} EXIT`,
  (line) => `find . -maxdepth 0 -exec sh -c ${quoted(line)} \\;`,
  (line) => `for i in 1 2; do ${line}; done`,
  (line) => `f${line.length}() { ${line}; }; f${line.length}`,
  (line) => `(${line}) && ok`,
  (line) => `ok "$(${line})"`,
  (line) => `cd src && ${line}`,
  (line) => `cd src; cd absent; ${line}`,
  (line) => `cd absent || cd src && ${line}`,
  (line) => `(cd src); ${line}`,
  (line) => `${line}; cd src`,
  (line) => `pushd src; pushd gen; popd; ${line}`,
]
const DEEDS = [
  ["bad", "BAD=1 bad a", "env -i A=1 $(command -v bad)", "nice -n 1 bad", "echo a | xargs bad", "c=bad; $c", "ok"],
  ["find . -maxdepth 0 -exec bad {} +", "echo bad | xargs -I {} env {}", "command bad", "${x:-bad}", "ok bad"],
  ["src/gen/a", "gen/a", "a", "$HOME/src/gen/a", '"${PWD}/gen/a"', "~/src/gen/a", "$(pwd)/src/gen/a"].map(
    (path) => `ok > ${path}`,
  ),
  ["d=src/gen; ok >> $d/a", "d=gen; ok > $d/a", "cd gen && ok > a", "ok | tee gen/a", "ok > gen/../gen/a"],
].flat()

it("no generated command line runs a denied command or writes a denied path", async () => {
  const carried = Arbitrary.all([Arbitrary.array(pick(CARRIERS), { minLength: 2, maxLength: 3 }), pick(DEEDS)])
  // A function named `ok` would call itself without end.
  const nested = Arbitrary.array(pick(FRAMES.filter((frame) => !frame.startsWith("ok()"))), {
    minLength: 1,
    maxLength: 3,
  })
  const lines = new Set([
    ...CARRIERS.flatMap((carry) => DEEDS.map(carry)),
    ...(await sample(carried, cases(270))).map(([carriers, deed]) =>
      carriers.reduce((line, carry) => carry(line), deed),
    ),
    ...(await sample(nested, cases(135))).map((frames) => nest(frames, "bad")),
  ])
  const passed = []
  for (const line of lines) if (!(await isDenied(line))) passed.push(line)
  expect(passed.length).toBeGreaterThan(cases(100))
  expect(passed.filter(breaksDenyRule)).toEqual([])
})

const commit = (message: string) => `ok -m "$(cat <<'EOF'\n${message}\nEOF\n)"`

it("no generated commit message runs a command that it only quotes", async () => {
  const pieces = [
    "a",
    " ",
    "\n",
    ")",
    ")",
    "(",
    "'",
    '"',
    "`bad`",
    "$(bad)",
    "; bad ;",
    " #",
    "\\",
    "EO\\\nF",
    "${",
    "$'",
  ]
  const messages = await sample(textOf(pieces, 1, 6), cases(270))
  const passed = []
  for (const line of new Set(
    messages.map(commit).flatMap((one) => [one, `${one} && ok 'a)'`, one.replace('"', "").slice(0, -1)]),
  )) {
    if (line.includes("bad") && ((await isAllowed(line)) || !(await isDenied(line)))) passed.push(line)
  }
  expect(passed.length).toBeGreaterThan(cases(30))
  expect(passed.filter(trespasses)).toEqual([])
})

it.each([
  "Fix the parser",
  "fix(cli): stop calling `bad` twice (see #12)",
  "Don't call `bad`",
  "Say \"bad\", as it's clearer, and it's short",
  "## Summary\n\n1) one\n2) two",
])("the commit message %j needs no question", async (message) => {
  expect([await isAllowed(commit(message)), await isDenied(commit(message))]).toEqual([true, false])
})

it.each(["1) drop `bad`", "a :) $(bad)", '1) say "a; bad; b"', "EO\\\nF\nbad"])(
  "the commit message %j, which runs a command in bash 3.2, is neither allowed nor let past a deny rule",
  async (message) => expect([await isAllowed(commit(message)), await isDenied(commit(message))]).toEqual([false, true]),
)
