import { expect } from "vitest"
import { VIEW_CAPABILITIES } from "../../src/frontends/view/view.ts"
import { select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

test("a session's changes are listed with counts, and a file's diff is given until it is undone", async ({ box }) => {
  box.write("a.txt", "one\r\ntwo\r\n")
  box.write("ends.txt", "x\n")
  const command = String.raw`printf 'three\r\n' >> a.txt; printf 'x\r\n' > ends.txt; printf '\0' > b.bin`
  box.model.will(call("bash", { command }), "Done.")
  const editor = await box.editor()
  await editor.prompt("Go.")
  const { files, undo } = await editor.send("_tandem/changes")
  expect(files).toMatchObject([
    { name: "a.txt", status: "changed", lines: { added: 1, removed: 0 } },
    { name: "b.bin", status: "created", note: "created; binary" },
    { name: "ends.txt", lines: { added: 0, removed: 0 }, note: "Line ends change from LF to CRLF." },
  ])
  expect(undo).toMatchObject({ title: "Go.", changedFiles: 3 })
  const { id } = files[0]
  expect(await editor.send("_tandem/change", { id })).toEqual({ patch: "@@ -1,2 +1,3 @@\n one\n two\n+three\n" })

  await editor.prompt("/undo")
  expect(await editor.send("_tandem/changes")).toEqual({ files: [], warnings: [], redo: undo })
  await expect(editor.send("_tandem/change", { id })).rejects.toMatchObject({ code: -32602 })
})

test("only a client that asks for echoes gets a diff's note, and a result in words for the user", async ({ box }) => {
  box.write("a.txt", "x\n")
  const seen = []
  for (const capabilities of [VIEW_CAPABILITIES, {}]) {
    box.model.will(call("write", { path: "a.txt", content: "x\r\n" }), "Fine.")
    const editor = await box.editor({ capabilities })
    editor.answers["session/request_permission"] = select("reject")
    await editor.prompt()
    const sent = JSON.stringify(editor.messages)
    seen.push([sent.includes("from LF to CRLF"), editor.cards()[0].content[0].content.text])
  }
  expect(seen).toEqual([
    [true, "Rejected."],
    [false, "Not run: the user rejected this call."],
  ])
})
