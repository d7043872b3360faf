import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { death, pidIn, test } from "../support/test.ts"

test("an editor has a bug fixed in its session's folder", async ({ box }) => {
  box.write("sum.js", "export const sum = (a, b) => a - b\n")
  const editor = await box.editor()
  box.model.will(
    call("read", { path: "sum.js" }),
    call("edit", { path: "sum.js", old_string: "a - b", new_string: "a + b" }),
    "Fixed.",
  )

  expect(await editor.prompt("Fix sum.")).toBe("end_turn")
  expect(box.read("sum.js")).toBe("export const sum = (a, b) => a + b\n")
  expect(editor.cards().map(({ kind, status }) => [kind, status])).toEqual([
    ["read", "completed"],
    ["edit", "completed"],
  ])
  expect(editor.questions()).toHaveLength(1)
  expect(editor.text()).toBe("Fixed.")
})

test("cancel kills the running command and asks the model nothing more", async ({ box }) => {
  const editor = await box.editor()
  box.model.will(call("bash", { command: "sleep 600 & echo $! > pid; wait" }))
  const turn = editor.prompt()
  const pid = await pidIn(box, "pid")

  await editor.cancel()
  expect(await turn).toBe("cancelled")
  await death(pid)
  expect(box.model.requests).toHaveLength(1)
  expect(editor.cards()[0].status).toBe("failed")
})
