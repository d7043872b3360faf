/** What saves the model a step with files: several edits at once, near matches, and the rest of a long line. */
import * as fs from "node:fs"
import { expect } from "vitest"
import { edit, failure, play, read, success } from "../support/calls.ts"
import { call } from "../support/model-server.ts"
import { API_KEY } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const edits = (path: string, pairs: Array<Array<unknown>>, more = {}) =>
  call("edit", {
    path,
    edits: pairs.map(([old_string, new_string, replace_all]) => ({ old_string, new_string, replace_all })),
    ...more,
  })

test("several edits are one question and one diff, on disk and in a buffer", async ({ box }) => {
  fs.writeFileSync(box.path("old"), Buffer.from("café\r\nx x\r\n", "latin1"))
  box.write("open", "saved\n")
  const buffers = { [box.path("open")]: "one\ntwo\n" }
  const editor = await box.editor({ buffers })
  const results = await play(
    box,
    editor,
    edits(
      "old",
      [
        ["café\n", "thé\nà\n"],
        ["x", "y", true],
      ],
      { encoding: "latin1" },
    ),
    edits(
      "open",
      [
        ["one", "1"],
        ["1\ntwo", "1\n2"],
      ],
      { old_string: "", new_string: "" },
    ),
  )
  expect(results).toEqual([success(), success()])
  expect(fs.readFileSync(box.path("old"), "latin1")).toBe("thé\r\nà\r\ny y\r\n")
  expect(editor.questions().map(({ toolCall }) => toolCall.content[0].newText)).toEqual(["thé\nà\ny y\n", "1\n2\n"])
})

test("edits that fail are each named, with the file's own lines, and nothing lands", async ({ box }) => {
  box.write("f", "one\nsame\nsame\n")
  const editor = await box.editor()
  const [several, ...others] = await play(
    box,
    editor,
    edits("f", [
      ["one", "1\n1"],
      ["same", "x"],
      ["one", "2"],
    ]),
    edit("f", "1\tone\n2\tsame\n", "x"),
    edits("f", [["one", "1"]], { old_string: "same", new_string: "x" }),
    call("edit", { path: "f", old_string: "one" }),
  )
  expect(several.text).toMatch(/Edit 2 of 3: .*more than once[^]*2\tsame\n3\tsame[^]*Edit 3 of 3 fits the file, but/)
  expect(others).toEqual([failure("read's line numbers"), failure("not both"), failure("give both")])
  expect([box.read("f"), editor.questions()]).toEqual(["one\nsame\nsame\n", []])
})

test("a missing path names what it may have meant, but nothing that is denied", async ({ box }) => {
  box.settings({ permissions: { deny: ["read(secret/**)"] } })
  const names = [
    "At 9\u202fAM.txt",
    "cafe\u0301/It’s.md",
    "src/deep/user-list.tsx",
    "lib/parser.ts",
    "secret/parser.ts",
  ]
  for (const name of names) box.write(name, "inside\n")
  const results = await play(
    box,
    await box.editor(),
    read("At 9 AM.txt"),
    edit("caf\u00e9/it's.md", "inside", "x"),
    read("src/deep/UserList.ts"),
    read("src/parser.ts"),
    read("lib/parsre.ts"),
    call("grep", { pattern: "x", path: "deep" }),
    call("glob", { pattern: "*", path: "unlike" }),
    call("glob", { pattern: "parser.js" }),
  )
  const endingIn = (text: string) => expect.stringMatching(new RegExp(`Near matches:\n${text}$`))
  expect(results.map(({ text }) => text)).toEqual([
    expect.stringContaining('(it has "\\u202f" where you wrote " ").]\n1\tinside'),
    expect.stringContaining("cafe\u0301/It’s.md"),
    endingIn("src/deep/user-list.tsx"),
    endingIn("lib/parser.ts"),
    endingIn("lib/parser.ts"),
    endingIn("src/deep"),
    expect.stringMatching(/does not exist\.$/),
    endingIn("lib/parser.ts"),
  ])
})

test("following read's notes gives all of a long line, and no part of a key", async ({ box }) => {
  const line = Array.from({ length: 12_000 }, (_, index) => `${index}😀`).join("")
  box.write("wide", `short\r\n${line}\r\nlast\r\n`)
  box.write("key", "x".repeat(1990) + API_KEY)
  const editor = await box.editor()
  let [whole, next] = ["", {}]
  while (next) {
    const [{ text }] = await play(box, editor, read("wide", next))
    const [, part, column] = /^2\t(.*?)(?:… \[line cut.*column=(\d+)\.\])?$/m.exec(text)
    whole += part
    next = column && { offset: 2, column: Number(column) }
  }
  expect(whole).toBe(line)
  const byte = Buffer.from(line).indexOf("9999") + 1
  expect(await play(box, editor, call("grep", { pattern: "9999" }))).toEqual([success(`match is at byte ${byte}]`)])
  expect(await play(box, editor, read("key", { column: 1992 }), read("wide", { column: 99, limit: 1 }))).toEqual([
    success("1\tredacted]"),
    success("has only 6 characters"),
  ])
})

test("a text beside `edits` that only repeats one of them is no error", async ({ box }) => {
  box.write("f", "one\n")
  await play(box, await box.editor(), edits("f", [["one", "1"]], { new_string: "1" }))
  expect(box.read("f")).toBe("1\n")
})
