/** A call that the model takes long to write. */
import { expect } from "vitest"
import { never } from "../support/editor.ts"
import { test } from "../support/test.ts"

const slowWrite = (midway) => ({ calls: [{ name: "write", input: { path: "a.txt", content: "A" }, midway }] })
const untilShown = (editor) => () => editor.until(() => editor.cards().at(-1)?.status === "pending")

test("it has a card while it arrives, and that card becomes the call's", async ({ box }) => {
  const editor = await box.editor()
  box.model.will(slowWrite(untilShown(editor)))
  await editor.prompt()

  expect(editor.updates("tool_call")).toMatchObject([{ title: "write…" }])
  expect(editor.cards()).toMatchObject([{ title: "Write a.txt", kind: "edit", status: "completed" }])
  const reader = await box.editor({ session: { sessionId: editor.sessionId } })
  expect(reader.cards()).toMatchObject([{ title: "Write a.txt", status: "completed" }])
})

test("its card ends when the reply breaks off, and the retry has its own", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ ...slowWrite(untilShown(editor)), breaks: "reset" }, slowWrite(undefined))
  await editor.prompt()
  expect(editor.cards().map(({ status }) => status)).toEqual(["failed", "completed"])
})

test("its card ends with a cancel, and the model is told nothing of it", async ({ box }) => {
  const editor = await box.editor()
  box.model.will(slowWrite(never))
  const turn = editor.prompt()
  await untilShown(editor)()
  await editor.cancel()

  expect([await turn, editor.cards()[0].status]).toEqual(["cancelled", "failed"])
  await editor.prompt()
  expect(box.model.sent()).not.toContain("tool_")
})
