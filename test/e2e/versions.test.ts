/** Which version of a file a `write` is held to. */
import { expect } from "vitest"
import { edit, failure, play, read, success, write } from "../support/calls.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const task = call("task", { description: "help", prompt: "Look at f." })
const STALE = failure("Read it again")

test.for([
  ["read", read("f")],
  ["edit", edit("f", "mine", "mine too")],
] as const)("a subagent's %s is not its parent's, also after a load", async ([, step], { box }) => {
  box.write("f", "old\n")
  const editor = await box.editor()
  await play(box, editor, read("f"))
  box.write("f", "mine\n")
  box.model.will(task, read("f"), step, "Seen.", write("f", "stale\n"))
  await editor.prompt()
  expect(box.model.results().at(-1)).toEqual(STALE)

  editor.agent.stdin.end()
  await editor.agent.ended
  const later = await box.editor({ session: { sessionId: editor.sessionId } })
  expect(await play(box, later, write("f", "stale\n"))).toEqual([STALE])
})

test("a file that only a subagent read is not written over once it has changed", async ({ box }) => {
  box.write("f", "old\n")
  const editor = await box.editor()
  box.model.will(task, read("f"), "It says old.", () => (box.write("f", "mine\n"), write("f", "stale\n")))
  await editor.prompt()
  expect(box.model.results().at(-1)).toEqual(STALE)
})

test("undo takes back what a turn saw and wrote", async ({ box }) => {
  box.write("read", "old\n")
  box.write("edited", "old\n")
  const editor = await box.editor()
  await play(box, editor, read("read"), read("edited"))
  box.write("read", "mine\n")
  await play(box, editor, read("read"), edit("edited", "old", "new"))
  await editor.prompt("/undo")
  expect(await play(box, editor, write("read", "x"), write("edited", "x"))).toEqual([STALE, success()])
})

test("a compaction keeps the versions that were seen", async ({ box }) => {
  box.write("f", "old\n")
  const editor = await box.editor()
  await play(box, editor, read("f"))
  await editor.prompt("/compact")
  box.write("f", "mine\n")
  expect(await play(box, editor, write("f", "x"))).toEqual([STALE])
})
