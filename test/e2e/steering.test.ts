import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { pidIn, test } from "../support/test.ts"

const steer = async (editor, text: string) =>
  (await editor.send("_session/steering", { prompt: [{ type: "text", text }] })).outcome

test("a watcher's message joins the turn at its next step, and everyone else sees it", async ({ box }) => {
  const holder = await box.editor()
  const relay = await box.editor({ session: { sessionId: holder.sessionId } })
  expect(await steer(relay, "TOO-EARLY")).toBe("promptRequired")
  box.model.will(call("bash", { command: "echo $$ > pid; until [ -e go ]; do sleep 0.02; done" }))
  const turn = holder.prompt()
  await pidIn(box, "pid")
  expect(await steer(relay, "USE-TABS")).toBe("injected")
  box.write("go", "")
  await turn

  expect(box.model.requests[1].messages.at(-1).content).toMatchObject([{ type: "tool_result" }, { text: "USE-TABS" }])
  expect([holder.text("user_message_chunk"), relay.text("user_message_chunk")]).toEqual(["USE-TABS", "Go."])
})

test("a message during the last reply gets an answer in the same turn", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ text: ["First. ", () => steer(editor, "ONE-MORE").then(() => {})] }, "Second.")
  expect([await editor.prompt(), editor.text()]).toEqual(["end_turn", "First. Second."])
  expect(box.model.sent()).toContain("ONE-MORE")
})

test("a message right behind its prompt follows it, and one that a cancel left unread is not lost", async ({ box }) => {
  const editor = await box.editor()
  box.model.otherwise = { text: "Working.", breaks: "hang" }
  const turn = editor.prompt("FIRST")
  expect(await steer(editor, "SECOND")).toBe("injected")
  await editor.until(() => editor.text() === "Working.")
  await steer(editor, "THIRD")
  await Promise.all([editor.cancel(), turn])

  box.model.will("Done.")
  await editor.prompt("FOURTH")
  expect(box.model.sent()).toMatch(/FIRST.*SECOND.*THIRD.*FOURTH/)
})

test("an unread message outlasts a command and its process, and goes with an undo of its turn", async ({ box }) => {
  const leaveUnread = async (editor, text: string) => {
    box.model.will({ text: `Before ${text}.`.toLowerCase(), breaks: "hang" })
    editor.prompt().catch(() => {})
    await editor.until(() => editor.text().includes(text.toLowerCase()))
    await steer(editor, text)
  }
  const first = await box.editor()
  await leaveUnread(first, "KEPT")
  first.agent.kill("SIGKILL")
  await first.agent.ended

  const second = await box.editor({ session: { sessionId: first.sessionId } })
  await second.prompt("/usage")
  await second.prompt()
  await leaveUnread(second, "REGRETTED")
  await second.cancel()
  await second.prompt("/undo")
  await second.prompt()
  expect(box.model.sent().match(/KEPT|REGRETTED/g)).toEqual(["KEPT"])
})

test("/clear drops a message that a cancel left unread", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ text: "Working.", breaks: "hang" })
  const turn = editor.prompt()
  await editor.until(() => editor.text() === "Working.")
  await steer(editor, "STALE")
  await Promise.all([editor.cancel(), turn])

  await editor.prompt("/clear")
  await editor.prompt("FRESH")
  expect(box.model.sent().match(/STALE|FRESH/g)).toEqual(["FRESH"])
})

test("a message with an id is taken once, by whichever method and process it comes again", async ({ box }) => {
  const holder = await box.editor()
  const relay = await box.editor({ session: { sessionId: holder.sessionId } })
  const send = (method: string, message: string) =>
    relay.send(method, { prompt: [{ type: "text", text: message }], _meta: { tandem: { message } } })
  box.model.will(call("bash", { command: "echo $$ > pid; until [ -e go ]; do sleep 0.02; done" }))
  const turns = [send("session/prompt", "first")]
  await pidIn(box, "pid")
  await Promise.all(["first", "aside", "aside"].map((id) => send("_session/steering", id)))
  turns.push(...["aside", "next", "next"].map((id) => send("session/prompt", id)))
  expect((await relay.send("_tandem/queued")).messages).toEqual(["first", "aside", "next", "next"])
  box.write("go", "")
  await Promise.all(turns)

  expect(await relay.send("_tandem/queued")).toEqual({ messages: [] })
  const later = await box.editor({ session: { sessionId: holder.sessionId } })
  expect(later.updates("user_message_chunk").map(({ messageId }) => messageId)).toEqual(["first", "aside", "next"])
  expect(box.model.requests).toHaveLength(3)
})

test("a turn's id is refused while another message's turn has it, queued, running or ended", async ({ box }) => {
  box.model.will(call("bash", { command: "echo $$ > pid; until [ -e go ]; do sleep 0.01; done" }))
  const editor = await box.editor({ args: ["--yes"] })
  const send = (turn: string, message?: string) =>
    editor.send("session/prompt", { prompt: [{ type: "text", text: "Go." }], _meta: { tandem: { turn, message } } })
  const turns = [send("running")]
  await pidIn(box, "pid")
  turns.push(send("queued", "b"), send("queued", "b"))
  for (const turn of ["running", "queued"]) await expect(send(turn)).rejects.toThrow("already has a turn")
  box.write("go", "")
  await Promise.all(turns)
  await expect(send("queued", "c")).rejects.toThrow("already has a turn")
  expect(box.model.requests).toHaveLength(3)
})
