import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { expect } from "vitest"
import { MAX_SNAPSHOT_FILE_BYTES } from "../../src/domain/limits.ts"
import { bash as sh, edit } from "../support/calls.ts"
import { API_KEY } from "../support/sandbox.ts"
import { pidIn, test } from "../support/test.ts"
import { contentsBelow, say, tree, turn } from "../support/undo.ts"

test("undo and redo restore every kind of change exactly, even after a restart", async ({ box }) => {
  box.write("crlf.txt", "\ufeffa\r\nb\r\n")
  box.write("binary", Buffer.from([0, 1, 2, 255]))
  box.write("run.sh", "echo\n")
  box.write("folder/inner.txt", "inner\n")
  box.write("becomes-folder", "file\n")
  fs.mkdirSync(box.path("empty"))
  fs.symlinkSync("run.sh", box.path("link"))
  const before = tree(box.cwd)
  const first = await box.editor()
  const script =
    "printf '\\0x' > binary; chmod +x run.sh; ln -sfn binary link; rm -r folder empty becomes-folder; echo now > folder; mkdir -p becomes-folder/deep; echo x > becomes-folder/deep/new"
  await turn(box, first, "REGRET", edit("crlf.txt", "a\nb", "c"), sh(script))
  const after = tree(box.cwd)
  first.agent.kill("SIGKILL")
  await first.agent.ended

  const editor = await box.editor({ session: { sessionId: first.sessionId } })
  expect(await say(editor, "/undo")).not.toContain("alone")
  expect(tree(box.cwd)).toEqual(before)
  await editor.prompt("/redo")
  expect(tree(box.cwd)).toEqual(after)
  await editor.prompt("And now?")
  expect(box.model.sent()).toContain("REGRET")
})

test("several turns go back at once, and a new turn ends the redo", async ({ box }) => {
  const editor = await box.editor()
  for (const word of ["ONE", "TWO", "THREE"])
    await turn(box, editor, word, { thinking: "Hm.", ...sh(`echo ${word} >> log`) })
  await editor.prompt("/undo 2")
  await editor.prompt("FOUR")

  expect(box.read("log")).toBe("ONE\n")
  expect(box.model.sent()).toMatch(/ONE.*FOUR/)
  expect(box.model.sent()).not.toMatch(/TWO|THREE|undo/)
  expect(await say(editor, "/redo")).toBe("There is nothing to redo.")
})

test("a file that the user changed since is left alone and named", async ({ box }) => {
  box.write("mine.txt", "old\n")
  const editor = await box.editor()
  await turn(box, editor, "Go.", sh("echo agent > mine.txt; echo agent > made.txt; echo agent > other.txt"))
  box.write("mine.txt", "the user's\n")
  box.write("made.txt", "the user's too\n")

  expect(await say(editor, "/undo")).toMatch(
    /Left `made.txt` alone[^]*Left `mine.txt` alone|Left `mine.txt` alone[^]*Left `made.txt` alone/,
  )
  expect([box.read("mine.txt"), box.read("made.txt"), box.exists("other.txt")]).toEqual([
    "the user's\n",
    "the user's too\n",
    false,
  ])
})

test("buffers follow, unsaved text comes back, and text typed since is kept", async ({ box }) => {
  for (const name of ["a.txt", "b.txt"]) box.write(name, "old\n")
  const [a, b] = [box.path("a.txt"), box.path("b.txt")]
  const buffers = { [a]: "old\nunsaved\n" }
  const editor = await box.editor({ buffers })
  await turn(box, editor, "Go.", edit("a.txt", "old", "new"), edit("b.txt", "old", "new"))
  buffers[b] = "new\ntyped\n"

  expect(await say(editor, "/undo")).toContain("Left `b.txt` alone")
  expect(buffers).toEqual({ [a]: "old\nunsaved\n", [b]: "new\ntyped\n" })
  await editor.prompt("/redo")
  expect(buffers[a]).toBe("new\nunsaved\n")
})

test("git's own files are never touched, and nested repositories are covered", async ({ box }) => {
  box.write("a.txt", "old\n")
  box.write("nested/b.txt", "old\n")
  for (const cwd of [box.path("nested"), box.cwd]) execFileSync("git", ["init", "-q"], { cwd })
  execFileSync("git", ["add", "a.txt"], { cwd: box.cwd })
  const before = tree(box.cwd)
  const editor = await box.editor()
  await turn(box, editor, "Go.", sh("echo new | tee a.txt nested/b.txt"))
  await editor.prompt("/undo")
  expect(tree(box.cwd)).toEqual(before)
})

test("ignored files are left to commands, kept for edits, and survive a changed ignore rule", async ({ box }) => {
  box.write(".gitignore", "build/\n*.local\n")
  for (const name of ["build/out", "secret.local", "edited.local"]) box.write(name, "old\n")
  const editor = await box.editor()
  await turn(box, editor, "Go.", edit("edited.local", "old", "new"), sh("echo new > build/out; : > .gitignore"))
  await editor.prompt("/undo")
  expect(["build/out", "secret.local", "edited.local", ".gitignore"].map((name) => box.read(name))).toEqual([
    "new\n",
    "old\n",
    "old\n",
    "build/\n*.local\n",
  ])
})

test("a huge file is skipped and named", async ({ box }) => {
  box.write("huge.bin", Buffer.alloc(MAX_SNAPSHOT_FILE_BYTES + 1))
  const editor = await box.editor()
  await turn(box, editor, "Go.", sh("echo more >> huge.bin"))
  expect(await say(editor, "/undo")).toMatch(/huge.bin.*too large/)
  expect(box.exists("huge.bin")).toBe(true)
})

test("a cancelled turn can be undone, and so can a killed one, with a warning", async ({ box }) => {
  const first = await box.editor()
  const start = async (name: string) => {
    box.model.script = [sh(`echo $$ > ${name}; sleep 600`)]
    const running = first.prompt().catch(() => {})
    await pidIn(box, name)
    return { running }
  }
  const { running } = await start("cancelled")
  await Promise.all([first.cancel(), running])
  await first.prompt("/undo")
  await start("killed")
  first.agent.kill("SIGKILL")
  await first.agent.ended

  expect(await say(await box.editor({ session: { sessionId: first.sessionId } }), "/undo")).toContain(
    "process was killed",
  )
  expect([box.exists("cancelled"), box.exists("killed")]).toEqual([false, false])
})

test("where no snapshot can be kept the turn still runs, and copies go with their session", async ({ box }) => {
  const editor = await box.editor()
  const folder = dirname(box.logOf(editor.sessionId))
  box.write(join(folder, "../../snapshots"), "in the way")
  await turn(box, editor, "Go.", sh("touch made"))
  expect(await say(editor, "/undo")).toContain("no snapshot could be taken")
  expect(box.exists("made")).toBe(true)
  await editor.send("session/delete")
  expect(fs.existsSync(folder)).toBe(false)
})

test("a file that holds the key is not copied, and is named", async ({ box }) => {
  box.write("keys.txt", `${API_KEY}\n`)
  const editor = await box.editor()
  await turn(box, editor, "Go.", sh("echo more >> keys.txt"))
  expect(await say(editor, "/undo")).toMatch(/keys.txt.*API key/)
  expect(contentsBelow(box.home).join()).not.toContain(API_KEY)
})

test("a command's change is undone on disk even if the buffer never followed it", async ({ box }) => {
  box.write("a.txt", "old\n")
  const editor = await box.editor({ buffers: { [box.path("a.txt")]: "old\n" } })
  await turn(box, editor, "Go.", sh("echo new > a.txt"))
  await editor.prompt("/undo")
  expect(box.read("a.txt")).toBe("old\n")
})

test("a turn that was undone in a log of format 1 can be redone", async ({ box }) => {
  const sample = fs.readFileSync("test/fixtures/format-1-undo.jsonl", "utf8")
  const sessionId = "0".repeat(24)
  box.write(box.logOf(sessionId), sample.replaceAll('"/project', `"${box.cwd}`))
  box.write(join(dirname(box.logOf(sessionId)), "undo/5891b5b522d5df086d0ff0b110fbd9d2"), "hello\n")
  const editor = await box.editor({ session: { sessionId } })

  expect(editor.text()).toBe("Greeted.Undid it.")
  await editor.prompt("/redo")
  await editor.prompt()
  expect([box.read("out/greeting"), box.model.sent()]).toEqual(["hello\n", expect.stringContaining("Politely.")])
})

test("a project that a repository above it ignores is covered all the same", async ({ box }) => {
  box.write("../.git/HEAD", "")
  box.write("../.gitignore", "*\n")
  box.write("src/a.txt", "old\n")
  const editor = await box.editor({ args: ["--yes"] })
  await turn(box, editor, "Go.", sh("echo new > src/a.txt"))
  await editor.prompt("/undo")
  expect(box.read("src/a.txt")).toBe("old\n")
})

test("a mode that the user set since is not undone with the text", async ({ box }) => {
  box.write("a.txt", "old\n")
  const editor = await box.editor({ args: ["--yes"] })
  await turn(box, editor, "Go.", sh("echo new > a.txt"))
  fs.chmodSync(box.path("a.txt"), 0o600)
  await editor.prompt("/undo")
  expect([box.read("a.txt"), fs.statSync(box.path("a.txt")).mode & 0o777]).toEqual(["old\n", 0o600])
})

test("files that a first snapshot packed come back, for a second session and after a kill", async ({ box }) => {
  for (let n = 0; n < 250; n++) box.write(`many/${n}.txt`, `file ${n}\n`)
  const before = tree(box.cwd)
  const other = await box.editor()
  await turn(box, other, "Look.", sh("true"))
  const first = await box.editor()
  box.model.will(sh("rm many/1*; echo new > many/2.txt; echo $$ > ../pid; sleep 30"))
  void first.prompt("Go.").catch(() => {})
  await pidIn(box, "../pid")
  await first.crash()
  await first.agent.ended

  const editor = await box.editor({ session: { sessionId: first.sessionId } })
  await editor.prompt("/undo")
  expect(tree(box.cwd)).toEqual(before)
})
