import { expect } from "vitest"
import { bash, read, write } from "../support/calls.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"
import { say, turn } from "../support/undo.ts"

const YES = { args: ["--yes"] }
const titles = async (box, editor) =>
  (await editor.request("session/list", { cwd: box.cwd })).sessions.map(({ title }) => title)
const forkOf = async (box, editor, sessionId, more = {}) =>
  (await editor.request("session/fork", { sessionId, cwd: box.cwd, mcpServers: [], ...more })).sessionId

test("/clear empties the history and the plan but tells the instructions again, and /undo takes only it back", async ({
  box,
}) => {
  box.write("AGENTS.md", "Use tabs.")
  const editor = await box.editor(YES)
  await turn(box, editor, "PLUM", write("a", "x"), call("plan", { entries: [{ content: "PEAR", status: "pending" }] }))
  for (const prompt of ["/clear", "Next.", "/compact", "More."]) await editor.prompt(prompt)
  expect(box.model.sent().match(/PLUM|PEAR|Use tabs/g)).toEqual(["Use tabs"])
  expect(editor.updates("plan").at(-1).entries).toEqual([])

  for (const prompt of ["/undo 3", "Again."]) await editor.prompt(prompt)
  expect([box.model.sent().includes("PLUM"), box.exists("a")]).toEqual([true, true])
})

test("/rename reaches the list however long the log is, and can be taken back by another", async ({ box }) => {
  const editor = await box.editor()
  for (const prompt of ["First", "words ".repeat(200_000), "/rename Login\nfix"]) await editor.prompt(prompt)
  expect(await titles(box, await box.editor())).toEqual(["Login fix"])
  await editor.prompt("/rename First")
  expect(await titles(box, editor)).toEqual(["First"])
})

test("/btw is answered from the history, runs no tool, is paid for, and leaves no trace", async ({ box }) => {
  const editor = await box.editor(YES)
  await editor.prompt("PAST")
  box.model.will({ thinking: "Hm.", text: ["SIDE-", "ANSWER"] }, bash("touch ran"))
  expect(await say(editor, "/btw SIDE-QUESTION")).toBe("SIDE-ANSWER")
  expect(box.model.sent()).toMatch(/PAST.*SIDE-QUESTION/)
  expect(await say(editor, "/btw run it")).toContain("needs its tools")
  expect(await say(editor, "/usage")).toContain("Input: 300 tokens")
  await editor.prompt()
  expect([box.model.sent().includes("SIDE-"), box.exists("ran")]).toEqual([false, false])
})

test("a fork made by another process has the past, its content and its undo, and outlives its source", async ({
  box,
}) => {
  box.write("big", "LARGE\n".repeat(1900))
  box.write("a", "old")
  const source = await box.editor(YES)
  await turn(
    box,
    source,
    "PAST",
    { thinking: "Hm.", ...read("big") },
    bash("echo new > a"),
    bash("sleep 600", { background: true }),
  )
  const other = await box.editor()
  const sessionId = await forkOf(box, other, source.sessionId)
  await source.prompt("FUTURE")
  await source.send("session/delete")
  other.agent.stdin.end()
  await other.agent.ended

  const fork = await box.editor({ session: { sessionId } })
  await fork.prompt()
  expect(box.model.sent()).toMatch(/PAST.*Hm\..*1900\\tLARGE.*forked from/)
  expect(box.model.sent()).not.toContain("FUTURE")
  expect(await titles(box, fork)).toEqual(["PAST (fork)"])
  await fork.prompt("/undo 2")
  expect(box.read("a")).toBe("old")
})

test("a fork can leave out the latest turns, and always leaves out a running one", async ({ box }) => {
  const editor = await box.editor()
  for (const prompt of ["ONE", "UNDONE", "/undo", "TWO", "/usage", "THREE"]) await editor.prompt(prompt)
  box.model.will({ text: "Working", breaks: "hang" })
  const running = editor.prompt("RUNNING")
  await editor.until(() => editor.text().includes("Working"))

  for (const [back, expected] of [
    [0, "ONE,TWO,THREE"],
    [2, "ONE"],
    [9, undefined],
  ]) {
    const sessionId = await forkOf(box, editor, editor.sessionId, { _meta: { tandem: { back } } })
    await editor.request("session/prompt", { sessionId, prompt: [{ type: "text", text: "Go." }] })
    expect(
      box.model
        .sent()
        .match(/ONE|TWO|THREE|RUNNING/g)
        ?.join(),
    ).toBe(expected)
  }
  await editor.cancel()
  expect(await running).toBe("cancelled")
})

test("/fork names a session that opens, and an unknown source is an error", async ({ box }) => {
  const editor = await box.editor()
  await editor.prompt("PAST")
  const [, sessionId] = /id `(\w+)`/.exec(await say(editor, "/fork Other way"))
  const fork = await box.editor({ session: { sessionId } })
  expect([fork.text("user_message_chunk"), await titles(box, fork)]).toEqual([
    "PAST",
    expect.arrayContaining(["Other way"]),
  ])
  await expect(forkOf(box, editor, "0".repeat(24))).rejects.toThrow("no open session")
})
