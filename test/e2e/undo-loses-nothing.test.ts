import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { expect } from "vitest"
import { bash, edit, write } from "../support/calls.ts"
import { never } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { eventually, pidIn, test } from "../support/test.ts"
import { asideIn, COMMIT, contentsBelow, say, tree, turn, userRuns } from "../support/undo.ts"

const YES = { args: ["--yes"] }

const undoes = async (box: Sandbox, setup: string, command: string) => {
  userRuns(box, setup)
  const before = tree(box.cwd)
  const editor = await box.editor(YES)
  await turn(box, editor, "Go.", bash(command))
  expect(box.model.results().at(-1).failed).toBe(false)
  return { before, editor, said: await say(editor, "/undo") }
}

const EXACTLY = [
  ["a private folder", "mkdir -m 700 keys; echo k > keys/k; chmod 600 keys/k", "rm -r keys"],
  ["a folder's mode", "mkdir -m 750 a; echo 1 > a/b", "echo 2 > a/b; chmod 555 a"],
  ["a file's mode", "echo 1 > a; echo 2 > b; chmod 640 b", "chmod 600 a; chmod 644 b"],
  [
    "a folder that was moved and linked back",
    "mkdir config shared; echo 1 > config/a",
    "mv config shared/ && ln -s shared/config .",
  ],
  ["a file that became another's name", "echo 1 > a; echo 2 > b", "ln -f b a"],
  [
    "names that are not UTF-8",
    "mkdir $'\\xe9t\\xe9'; echo 1 > $'\\xe9t\\xe9/\\xff'; echo 2 > $'a\\xe9'",
    "rm -r $'\\xe9t\\xe9'; echo 3 >> $'a\\xe9'; echo 4 > $'a\\xe8'",
  ],
  ["names with line ends and stars", "echo 1 > $'a\\nb'; echo 2 > '*'; echo 3 > ':x'", "rm -- *"],
  ["names that differ in case", "mkdir Lib; echo 1 > Lib/a; echo 2 > b", "mv Lib lib; mv b B"],
  ["a small file that became a huge one", "echo 1 > a", "head -c 9000000 /dev/zero > a"],
  ["a change that keeps size and time", "echo 1 > a; touch -d 2020-01-01 a", "echo 2 > a; touch -d 2020-01-01 a"],
]

test.for(
  EXACTLY.flatMap(([name, setup, command]) => [
    [name, "outside git", setup, command],
    [name, "in git", `${setup}; ${COMMIT}`, command],
  ]),
)("undo brings back %s, %s", async ([, , setup, command], { box }) => {
  const { before, said } = await undoes(box, setup, command)
  expect(tree(box.cwd), said).toEqual(before)
})

test("what undo removes or overwrites is in the folder that it names, until the session is deleted", async ({
  box,
}) => {
  const { said, editor } = await undoes(
    box,
    "echo old > report; echo ONE > ~/one; echo TWO > ~/two",
    "mv ~/one report; mkdir in; mv ~/two in/",
  )
  const [aside] = asideIn(said)
  await turn(box, editor, "More.", bash("touch more"))

  expect([box.read("report"), box.read(join(aside, "report")), box.read(join(aside, "in/two"))]).toEqual([
    "old\n",
    "ONE\n",
    "TWO\n",
  ])
  await editor.send("session/delete")
  expect(fs.existsSync(aside)).toBe(false)
})

test.for([
  ["a huge file", "head -c 9000000 /dev/zero > data", "gzip data", "data.gz", /Could not restore `data`: too large/],
  [
    "an ignored file",
    "echo .env > .gitignore; echo 1 > .env",
    "mv .env settings",
    "settings",
    /Could not restore `.env`.*ignored/,
  ],
  [
    "an ignored folder",
    "echo out > .gitignore; mkdir out; echo 1 > out/a",
    "tar cf out.tar out; rm -r out",
    "out.tar",
    /Could not restore `out`/,
  ],
])(
  "where %s cannot come back, what a command may have made of it stays",
  async ([, setup, command, made, reason], { box }) => {
    userRuns(box, `${setup}; echo kept > a`)
    const editor = await box.editor(YES)
    await turn(box, editor, "Go.", bash(`${command}; mv a b`), write("notes", "From the model."))
    const said = await say(editor, "/undo")

    expect(said).toMatch(reason)
    expect(said).toContain(`Left \`${made}\` alone`)
    expect([made, "a", "b", "notes"].map((name) => box.exists(name))).toEqual([true, true, false, false])
  },
)

test("undo follows a project that has moved, even for a turn that was killed", async ({ box }) => {
  userRuns(box, `echo old | tee a b; ${COMMIT}`)
  const first = await box.editor(YES)
  await turn(box, first, "One.", bash("echo new > a"))
  box.model.will(edit("b", "old", "new"), bash("echo $$ > ../pid; sleep 600"))
  first.prompt().catch(() => {})
  await pidIn(box, "../pid")
  await first.crash()
  await first.agent.ended
  const cwd = join(box.root, "moved")
  fs.renameSync(box.cwd, cwd)

  await (await box.editor({ session: { sessionId: first.sessionId, cwd } })).prompt("/undo 2")
  expect([contentsBelow(cwd), fs.existsSync(box.cwd)]).toEqual([["old\n", "old\n"], false])
})

test("a changed buffer is honoured however many files there are", async ({ box }) => {
  userRuns(box, "for n in $(seq 250); do echo old > f$n; done")
  const buffers = {}
  const editor = await box.editor({ ...YES, buffers })
  await turn(box, editor, "Go.", bash("sed -i s/old/new/ f*"))
  buffers[box.path("f99")] = "new\ntyped\n"

  expect(await say(editor, "/undo")).toMatch(/Restored 249 files[^]*Left `f99` alone/)
  expect([buffers[box.path("f99")], buffers[box.path("f1")]]).toEqual(["new\ntyped\n", "old\n"])
})

test("an undo that is cancelled, or whose editor falls silent, can be run again", async ({ box }) => {
  userRuns(box, "echo old | tee a b c")
  const buffers = {}
  const editor = await box.editor({ ...YES, buffers, env: { TANDEM_EDITOR_TIMEOUT_MS: "1500" } })
  await turn(box, editor, "Go.", bash("echo new | tee a b c"))
  const serve = editor.answers["fs/read_text_file"]
  let whenSilent = () => editor.cancel()
  editor.answers["fs/read_text_file"] = (params) =>
    params.path.endsWith("/b") ? (whenSilent(), never()) : serve(params)

  expect(await editor.prompt("/undo")).toBe("cancelled")
  expect(editor.text()).toMatch(/Run it again to finish.*set aside in/)
  whenSilent = () => {}
  expect(await say(editor, "/undo")).toContain("did not answer")
  editor.answers["fs/read_text_file"] = serve
  expect(await say(editor, "/undo")).toContain("Restored 3 files")
  expect(Object.values(buffers)).toEqual(["old\n", "old\n", "old\n"])
})

test("a write that an editor finishes after the agent was killed is undone", async ({ box }) => {
  box.write("a", "old\n")
  const buffers = {}
  const first = await box.editor({ ...YES, buffers })
  first.answers["fs/write_text_file"] = ({ path, content }) => (
    first.agent.kill("SIGKILL"),
    (buffers[path] = content),
    never()
  )
  box.model.will(edit("a", "old", "new"))
  first.prompt().catch(() => {})
  await first.agent.ended

  await (await box.editor({ buffers, session: { sessionId: first.sessionId } })).prompt("/undo")
  expect(buffers).toEqual({ [box.path("a")]: "old\n" })
})

test("a write that the editor refused is no part of the turn", async ({ box }) => {
  box.write("a", "old\n")
  const editor = await box.editor({ ...YES, buffers: {} })
  editor.answers["fs/write_text_file"] = () => Promise.reject(new Error("Read-only"))
  await turn(box, editor, "Go.", edit("a", "old", "new"))
  expect(await say(editor, "/undo")).toContain("It changed no files.")
})

test("undo names a job that still runs", async ({ box }) => {
  const editor = await box.editor(YES)
  await turn(box, editor, "Go.", call("bash", { command: "sleep 600", background: true }))
  expect(await say(editor, "/undo")).toContain("Job 1 still runs")
})

/** Kills the agent from inside its own write to `a`, once half of the first piece has landed. */
const TEARING = `
const fs = require("node:fs"), { writeSync } = fs
fs.writeSync = (fd, bytes, offset, length, position) => {
  const isTarget = position === 0 && fs.existsSync(process.env.TEAR) && fs.fstatSync(fd).ino === fs.statSync(process.env.TEAR).ino
  if (!isTarget) return writeSync(fd, bytes, offset, length, position)
  writeSync(fd, bytes, offset, length >> 1, position)
  process.kill(process.pid, "SIGKILL")
}`

const tornBy = async (box: Sandbox, step) => {
  box.write("../tear.cjs", TEARING)
  const first = await box.editor({
    ...YES,
    env: { NODE_OPTIONS: `--require ${box.path("../tear.cjs")}`, TEAR: box.path("a") },
  })
  box.model.will(step)
  first.prompt().catch(() => {})
  await first.agent.ended
  return first.sessionId
}

test.for([
  ["grows", "one two three\n", "ONE AND TWO AND THREE\n"],
  ["shrinks", "one two three\n", "ONE TWO\n"],
  ["is new", undefined, "ONE TWO\n"],
])(
  "a file that %s and is torn by a kill is whole once its session is opened, and can be undone",
  async ([, old, content], { box }) => {
    if (old) box.write("a", old)
    const sessionId = await tornBy(box, write("a", content))
    const torn = box.read("a")
    expect([old, content]).not.toContain(torn)

    const editor = await box.editor({ session: { sessionId } })
    expect([box.read("a"), box.read(/torn text is in (\S+)\./.exec(editor.text())[1])]).toEqual([content, torn])
    await editor.prompt("/undo")
    expect(box.exists("a") ? box.read("a") : undefined).toBe(old)
  },
)

test("a torn file that the user has mended since is left alone", async ({ box }) => {
  box.write("a", "one two three\n")
  const sessionId = await tornBy(box, write("a", "ONE TWO THREE\n"))
  box.write("a", "Mended by me.\n")
  await box.editor({ session: { sessionId } })
  expect(box.read("a")).toBe("Mended by me.\n")
})

test("sessions on one project hold one copy, which goes with the last of them", async ({ box }) => {
  box.write("a", "UNTOUCHED")
  const editors = await Promise.all([1, 2, 3].map(() => box.editor(YES)))
  for (const [n, editor] of editors.entries()) await turn(box, editor, "Go.", bash(`touch made${n}`))
  const copies = () => contentsBelow(box.home).filter((content) => content === "UNTOUCHED").length

  const left = [copies()]
  for (const { agent } of editors) {
    agent.stdin.end()
    await agent.ended
    left.push(copies())
  }
  expect(left).toEqual([1, 1, 1, 0])
})

test("the store keeps no old versions of what the user edits, nor anything for a deleted session", async ({ box }) => {
  const first = await box.editor(YES)
  for (const text of ["FIRST", "SECOND"]) {
    box.write("a", text)
    await turn(box, first, "Go.", bash("true"))
  }
  expect(contentsBelow(box.home).filter((content) => /^(FIRST|SECOND)$/.test(content))).toEqual(["SECOND"])

  box.model.will(bash("echo $$ > ../pid; sleep 600"))
  first.prompt().catch(() => {})
  await pidIn(box, "../pid")
  await first.crash()
  await first.agent.ended
  await (await box.editor()).request("session/delete", { sessionId: first.sessionId })
  expect(contentsBelow(box.home)).not.toContain("SECOND")
})

test("a session whose store was taken away starts afresh", async ({ box }) => {
  box.write("a", "old\n")
  await eventually(() => Date.now() - fs.statSync(box.path("a")).ctimeMs > 100)
  const editor = await box.editor(YES)
  await turn(box, editor, "One.", bash("true"))
  fs.rmSync(join(dirname(box.logOf(editor.sessionId)), "../../snapshots"), { recursive: true })
  await turn(box, editor, "Two.", bash("rm a"))
  await editor.prompt("/undo")
  expect(box.read("a")).toBe("old\n")
})

test("a tree over the limit is refused before it is copied, with a word, and edits can still be undone", async ({
  box,
}) => {
  userRuns(box, "echo old > a; mkdir data; for n in $(seq 200); do dd if=/dev/null of=data/$n bs=1048576 seek=6; done")
  const editor = await box.editor(YES)
  await turn(box, editor, "Go.", edit("a", "old", "new"))

  expect(editor.text()).toMatch(/will not restore what commands change.*over 1 GiB/)
  expect(contentsBelow(box.home).join("").length).toBeLessThan(100_000)
  expect(await say(editor, "/undo")).toContain("Only what `edit` and `write` changed was restored")
  expect(box.read("a")).toBe("old\n")
})
