/** The parts of the protocol that a client must ask for, or that only newer ones use. */
import { once } from "node:events"
import { expect } from "vitest"
import { bash, read } from "../support/calls.ts"
import { call } from "../support/model-server.ts"
import { API_KEY } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const COMPACTION = { session: { compaction: {} } }
const statuses = (editor) => editor.updates("compaction_update").map((one) => `${one.compactionId} ${one.status}`)

test("a compaction is an entry in place of the notice, live and in a replay, for a client that shows them", async ({
  box,
}) => {
  const editor = await box.editor({ capabilities: COMPACTION })
  await editor.prompt()
  await editor.prompt("/compact")
  await editor.prompt()
  box.model.summary = { breaks: "hang" }
  const killed = editor.prompt("/compact").catch(() => {})
  await once(box.model, "request")
  editor.agent.kill("SIGKILL")
  await Promise.all([killed, editor.agent.ended])

  const session = { sessionId: editor.sessionId }
  const replay = await box.editor({ capabilities: COMPACTION, session })
  const first = ["compaction-1 in_progress", "compaction-1 completed"]
  expect(statuses(editor).slice(0, 2)).toEqual(first)
  expect(statuses(replay)).toEqual([...first, "compaction-2 in_progress", "compaction-2 cancelled"])
  expect(replay.updates("compaction_update")[1].summary).toEqual([{ type: "text", text: "A summary." }])
  expect(editor.text() + replay.text()).not.toContain("Compacting")
  const older = await box.editor({ session })
  expect([statuses(older), older.text()]).toEqual([[], expect.stringContaining("Compacting")])
})

const SUBAGENTS = { subagents: {} }
const TASK = call("task", { description: "Look around", prompt: "THE-BRIEF" })
const inSession = (editor, id: string) =>
  editor.received("session/update").flatMap(({ sessionId, update }) => (sessionId === id ? update : []))
const states = (editor) => editor.updates("subagent_update").map(({ state }) => state.stopReason ?? state.state)

test("a subagent is a child session with its own words, cards and questions, for a client that shows them", async ({
  box,
}) => {
  const editor = await box.editor({ capabilities: SUBAGENTS })
  box.model.will(TASK, { thinking: "Hm.", ...bash("touch a") }, "Found it.", "Done.")
  await editor.prompt()
  const session = { sessionId: editor.sessionId }
  const [replay, older] = await Promise.all([box.editor({ capabilities: SUBAGENTS, session }), box.editor({ session })])

  const child = editor.updates("subagent_update")[0].sessionId
  expect(editor.questions()).toMatchObject([{ sessionId: child }])
  expect(states(editor)).toEqual(["running", "requires_action", "running", "end_turn"])
  expect(states(replay)).toEqual(["running", "end_turn"])
  for (const client of [editor, replay]) {
    const firstMention = client.messages.find((message) => JSON.stringify(message).includes(child))
    expect(firstMention.params).toMatchObject({
      ...session,
      update: { sessionUpdate: "subagent_update", title: "Look around" },
    })
    expect(JSON.stringify(inSession(client, child))).toMatch(/THE-BRIEF.*Hm\..*touch a.*Found it/)
    expect(inSession(client, editor.sessionId).filter((one) => one.sessionUpdate === "tool_call")).toMatchObject([
      { name: "task" },
    ])
    expect(client.cards()[0].content).toContainEqual({ type: "session", sessionId: child })
  }
  expect(JSON.stringify(older.messages)).not.toContain(child)
  expect([older.text(), ...older.cards().map(({ name }) => name)]).toEqual(["Done.", "task", "bash"])
})

test("a client that joins while a subagent runs is told of it, and of its cancel", async ({ box }) => {
  const editor = await box.editor()
  const late = box.connect()
  await late.initialize(SUBAGENTS)
  const join = () => late.open({ cwd: box.cwd, sessionId: editor.sessionId }, "session/resume")
  box.model.will(TASK, { text: ["Early. ", join, "Late."], breaks: "hang" })
  const turn = editor.prompt()
  await late.until(() => late.text().includes("Late."))
  await editor.cancel()
  await turn
  await late.until(() => states(late).length > 1)
  expect(states(late)).toEqual(["running", "cancelled"])
})

test("a prompt's response has the tokens of its own turn", async ({ box }) => {
  const editor = await box.editor()
  const usageOf = async (text: string) =>
    (await editor.send("session/prompt", { prompt: [{ type: "text", text }] })).usage
  await editor.prompt()
  box.model.will({ ...read("f"), inputTokens: 7 }, { text: "Done.", inputTokens: 20, cachedTokens: 300 })
  expect(await usageOf("Go.")).toEqual({
    totalTokens: 337,
    inputTokens: 27,
    outputTokens: 10,
    cachedReadTokens: 300,
    cachedWriteTokens: 0,
  })
  expect(await usageOf("/usage")).toBeUndefined()
})

const systemPrompt = (mode: string, text: string) => ({ systemPrompt: { mode, content: [{ type: "text", text }] } })

test("a client's system prompt follows ours or replaces it, and stays until another is given", async ({ box }) => {
  const system = () => JSON.stringify(box.model.requests.at(-1).system)
  const editor = await box.editor({ session: systemPrompt("append", "Be a pirate.") })
  const { sessionId } = editor
  box.model.will({ thinking: "Hm.", text: "Arr." })
  await editor.prompt()
  await editor.open({ cwd: box.cwd, sessionId })
  await editor.prompt()
  expect(system()).toMatch(/You are Tandem.*Be a pirate/)
  await (await box.editor({ session: { sessionId, ...systemPrompt("override", "Be a poet.") } })).prompt()
  expect(box.model.requests.at(-1).system).toMatchObject([{ text: "Be a poet." }])

  const image = { systemPrompt: { mode: "append", content: [{ type: "image", data: "", mimeType: "image/png" }] } }
  for (const bad of [systemPrompt("prepend", "A"), systemPrompt("append", " "), image])
    await expect(editor.open({ cwd: box.cwd, ...bad })).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining("systemPrompt"),
    })
})

test("a title can be set by the client that has the session, by another, and when nobody has it", async ({ box }) => {
  const editor = await box.editor()
  const { sessionId } = editor
  const other = box.connect()
  await other.initialize()
  const setTitle = (title: string, id = sessionId) => other.request("session/set_title", { sessionId: id, title })
  const listed = async () => (await other.request("session/list")).sessions.map(({ title }) => title)

  expect(await editor.send("session/set_title", { title: " Mine\nalone " })).toEqual({ title: "Mine alone" })
  await editor.prompt()
  expect(await listed()).toEqual(["Mine alone"])
  expect((await setTitle(`Key ${API_KEY}`)).title).not.toContain(API_KEY)
  await editor.until(() => editor.updates("session_info_update").some(({ title }) => title.startsWith("Key")))
  editor.agent.stdin.end()
  await editor.agent.ended
  await setTitle("At rest")
  expect(await listed()).toEqual(["At rest"])
  await expect(setTitle(" ")).rejects.toMatchObject({ code: -32602 })
  await expect(setTitle("A", "0".repeat(24))).rejects.toMatchObject({ code: -32002 })
})
