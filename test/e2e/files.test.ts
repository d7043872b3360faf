import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { Readable, Writable } from "node:stream"
import { ndJsonStream } from "@agentclientprotocol/sdk"
import iconv from "iconv-lite"
import { expect } from "vitest"
import { edit, failure, play, read, success, write } from "../support/calls.ts"
import { Editor, select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { API_KEY, COMMAND } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

test("edit and write keep each file's encoding and line ends", async ({ box }) => {
  const forms = {
    crlf: (word) => Buffer.from(`é\r\n\t${word}\r\nz`),
    mixed: (word) => Buffer.from(`é\r\n\t${word}\nz`),
    bom: (word) => Buffer.from(`\ufeffé\n\t${word}\nz`),
    utf32: (word) => iconv.encode(`\ufeffé\n\t${word}\nz`, "utf-32le"),
    utf16: (word) => Buffer.from(`\ufeffé\r\n\t${word}\r\nz`, "utf16le"),
  }
  const editor = await box.editor()
  for (const [name, form] of Object.entries(forms)) {
    box.write(name, form("one"))
    await play(box, editor, edit(name, "é\n\tone", "é\n\t$&$$"))
    expect(fs.readFileSync(box.path(name))).toEqual(form("$&$$"))
    await play(box, editor, write(name, "é\n\ttwo\nz"))
    expect(fs.readFileSync(box.path(name))).toEqual(form("two"))
  }
})

test("a change shows its diff and its line in the question and in the result", async ({ box }) => {
  box.write("f", "a\nb\n")
  const editor = await box.editor()
  await play(box, editor, edit("f", "b", "c"))
  for (const { content, locations } of [editor.questions()[0].toolCall, editor.cards()[0]]) {
    expect(content[0]).toEqual({ type: "diff", path: box.path("f"), oldText: "a\nb\n", newText: "a\nc\n" })
    expect(locations).toEqual([{ path: box.path("f"), line: 2 }])
  }
})

test("a change that is sure to fail says why, and asks nothing", async ({ box }) => {
  box.write("f", "\tlet x = 1\nsame\nsame\n")
  box.write("latin1", Buffer.from("café", "latin1"))
  const editor = await box.editor()
  const calls = [edit("f", "  let x = 1", "y"), edit("f", "same", "y"), edit("gone", "a", "b"), write(".", "x")]
  expect(await play(box, editor, ...calls, write("f/below", "x"), edit("latin1", "caf", "日"), call("edit"))).toEqual([
    failure("1\t\tlet x = 1"),
    failure("2\tsame\n3\tsame"),
    failure("does not exist. Use glob or grep"),
    failure("is a folder"),
    failure("not a "),
    failure("not UTF-8"),
    failure("Invalid input"),
  ])
  expect(editor.questions()).toEqual([])
})

test.skipIf(process.getuid() === 0)("a read-only file is refused without a question", async ({ box }) => {
  fs.writeFileSync(box.path("f"), "a", { mode: 0o444 })
  const editor = await box.editor()
  expect(await play(box, editor, edit("f", "a", "b"))).toEqual([failure("EACCES")])
  expect(editor.questions()).toEqual([])
})

test("edits of one file from one reply and from two agents all land", async ({ box }) => {
  box.write("f", "a b c\n")
  const [first, second] = [await box.editor(), await box.editor()]
  first.answers["session/request_permission"] = async () => {
    if (first.questions().length === 1) await second.prompt()
    return select("allow")()
  }
  box.model.will({ calls: [...edit("f", "a", "A").calls, ...edit("f", "b", "B").calls] }, edit("f", "c", "C"))
  await first.prompt()
  expect(box.read("f")).toBe("A B C\n")
})

test("links and the mode survive a change", async ({ box }) => {
  fs.writeFileSync(box.path("run"), "old\n", { mode: 0o700 })
  fs.symlinkSync("run", box.path("soft"))
  fs.linkSync(box.path("run"), box.path("hard"))
  await play(box, await box.editor(), write("soft", "new\n"))
  expect([box.read("hard"), fs.readlinkSync(box.path("soft"))]).toEqual(["new\n", "run"])
  expect(fs.statSync(box.path("run")).mode & 0o777).toBe(0o700)
})

test("a write that runs out of room leaves the old content", async ({ box }) => {
  const old = "x".repeat(900) + "\n"
  box.write("f", old)
  const limited = 'ulimit -f 2048; exec "$0" "$1" --acp --yes'
  const agent = box.spawn("bash", ["-c", limited, process.execPath, COMMAND], {}, false)
  const editor = new Editor(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)))
  await editor.initialize()
  await editor.open({ cwd: box.cwd })
  expect(await play(box, editor, edit("f", "x", "y".repeat(3000), { replace_all: true }))).toEqual([failure("EFBIG")])
  expect(box.read("f")).toBe(old)
})

test("what the user types while the question is open survives edit and stops write", async ({ box }) => {
  box.write("f", "a\n")
  const editor = await box.editor()
  editor.answers["session/request_permission"] = () => (fs.appendFileSync(box.path("f"), "mine\n"), select("allow")())
  const results = await play(box, editor, read("f"), write("f", "x\n"), edit("f", "a", "b"), write("f", "x\n"))
  expect(results).toEqual([success(), failure("Read it again"), success(), failure("Read it again")])
  expect(box.read("f")).toBe("b\nmine\nmine\n")

  editor.answers["session/request_permission"] = select("allow")
  await play(box, editor, read("f"), write("f", "x\n"))
  expect(box.read("f")).toBe("x\n")
})

test("a key in a file stays in the file, and out of the log", async ({ box }) => {
  box.write("env", `KEY=${API_KEY}\nA=1\n`)
  const editor = await box.editor()
  const results = await play(box, editor, read("env"), write("env", "KEY=[redacted]\nA=2\n"), edit("env", "A=1", "A=2"))
  expect(results).toEqual([success("[redacted]"), failure("Use edit"), success()])
  expect(box.read("env")).toBe(`KEY=${API_KEY}\nA=2\n`)
  expect(box.read(box.logOf(editor.sessionId))).not.toContain(API_KEY)
})

test("read pages text, shows images, and gives a short answer for anything else", async ({ box }) => {
  box.write("lines", "a\r\nb\r\nc\r\n")
  box.write("wide", "x".repeat(1_000_000))
  box.write("data.png", '{"a":1}')
  box.write("picture", Buffer.from("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkwBADs=", "base64"))
  box.write("binary", Buffer.of(1, 0, 2))
  box.write("huge", "a line\n".repeat(5000))
  fs.truncateSync(box.path("huge"), 3 * 2 ** 30)
  execFileSync("mkfifo", [box.path("pipe")])
  const others = ["wide", "data.png", "picture", "binary", "huge", "pipe", "."].map((name) => read(name))
  expect(await play(box, await box.editor(), read("lines", { offset: 2, limit: 1 }), ...others)).toEqual([
    success("2\tb\n[More follows. Go on with offset=3.]"),
    success("it has 1000000 characters"),
    success('1\t{"a":1}'),
    success("[image]"),
    failure("binary"),
    success("offset=2001"),
    failure("not a regular file"),
    failure("folder"),
  ])
})

test("grep and glob skip what is ignored, and name a bad pattern", async ({ box }) => {
  for (const name of ["src/a.ts", "src/b.js", ".hidden.ts", "out/c.ts", ".git/d.ts"]) box.write(name, "x\n-needle\n")
  box.write(".gitignore", "out\n")
  const results = await play(
    box,
    await box.editor(),
    call("glob", { pattern: "*.ts" }),
    call("grep", { pattern: "-NEEDLE$", glob: "src/*.ts", ignore_case: true, context: 1 }),
    call("grep", { pattern: "needle", path: "src", files_only: true }),
    call("grep", { pattern: "(" }),
  )
  expect(results.map(({ text }) => text)).toEqual([
    ".hidden.ts\nsrc/a.ts",
    "src/a.ts\n1-x\n2:-needle",
    "src/a.ts\nsrc/b.js",
    expect.stringContaining("unclosed group"),
  ])
})

test("grep agrees with read on unsaved and mentioned files", async ({ box }) => {
  for (const name of ["seen", "given"]) box.write(name, "café saved\n")
  const editor = await box.editor({ buffers: { [box.path("seen")]: "café 1\n", [box.path("given")]: "café 2\n" } })
  await editor.prompt([{ type: "resource_link", name: "given", uri: `file://${box.path("given")}` }])
  const results = await play(box, editor, read("seen"), call("grep", { pattern: "café" }))
  expect(results[1].text).toBe("given\n1:café 2\n\nseen\n1:café 1")
})
