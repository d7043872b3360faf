import * as fs from "node:fs"
import iconv from "iconv-lite"
import { expect } from "vitest"
import { edit, failure, play, read, success, write } from "../support/calls.ts"
import { test } from "../support/test.ts"

const gbk = (text: string) => iconv.encode(text, "gbk")
const inGbk = { encoding: "gbk" }

test("with its encoding a file is read, changed, created and undone, all on the disk", async ({ box }) => {
  box.write("f", gbk("模块\r\nint a;\r\n"))
  const editor = await box.editor({ buffers: {} })
  const calls = [read("f", inGbk), edit("f", "a;", "a; // 计数", inGbk), edit("f", "a;", "😀", inGbk)]
  expect(await play(box, editor, ...calls, write("new", "模块", inGbk), read("f", { encoding: "klingon" }))).toEqual([
    { failed: false, text: "1\t模块\n2\tint a;" },
    success(),
    failure('cannot hold "😀"'),
    success(),
    failure("no encoding klingon"),
  ])
  expect(["f", "new"].map((name) => fs.readFileSync(box.path(name)))).toEqual([
    gbk("模块\r\nint a; // 计数\r\n"),
    gbk("模块"),
  ])
  await editor.prompt("/undo")
  expect(fs.readFileSync(box.path("f"))).toEqual(gbk("模块\r\nint a;\r\n"))
})

test("without it the model is told, and only an edit in ASCII goes ahead", async ({ box }) => {
  box.write("f", gbk("模块\nint a;\n"))
  const calls = [read("f"), edit("f", "a;", "é"), edit("f", "\nint", "x"), write("f", "x"), edit("f", "a;", "b;")]
  expect(await play(box, await box.editor(), ...calls)).toEqual([
    success("2\tint a;\n[The file is not UTF-8. Pass its encoding"),
    ...Array(3).fill(failure("not UTF-8")),
    success(),
  ])
  expect(fs.readFileSync(box.path("f"))).toEqual(gbk("模块\nint b;\n"))
})

test("write converts a file to the encoding that it is given, unless that would erase unread text", async ({ box }) => {
  box.write("f", gbk("模块\n"))
  const inUtf8 = { encoding: "utf8" }
  const calls = [read("f", inGbk), write("f", "\ufffd\n", inUtf8), write("f", "模块\n", inUtf8)]
  expect(await play(box, await box.editor(), ...calls)).toEqual([success(), failure("would erase"), success()])
  expect(box.read("f")).toBe("模块\n")
})

test("a character that has two spellings keeps its own", async ({ box }) => {
  const file = (word: string) => Buffer.concat([Buffer.of(0x87, 0x90), Buffer.from(`\n${word}\n`)])
  box.write("f", file("a"))
  const named = { encoding: "shift_jis" }
  expect(
    await play(box, await box.editor(), read("f", named), edit("f", "a", "b", named), edit("f", "a", "c")),
  ).toEqual([success("≒"), failure("do not convert"), success()])
  expect(fs.readFileSync(box.path("f"))).toEqual(file("c"))
})

test("a file too large to edit is read by the same rules", async ({ box }) => {
  box.write("gbk", Buffer.alloc(9_000_000, gbk("模块\n")))
  box.write("utf16", Buffer.alloc(9_000_000, Buffer.from("\ufeff模块\n", "utf16le")))
  expect(await play(box, await box.editor(), read("gbk"), read("gbk", inGbk), read("utf16"))).toEqual([
    success("not UTF-8"),
    success("1\t模块"),
    success("1\t模块"),
  ])
})
