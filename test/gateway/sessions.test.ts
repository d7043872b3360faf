import { once } from "node:events"
import { expect } from "vitest"
import { WebSocket } from "ws"
import { never } from "../support/editor.ts"
import { BEARER, flakyNetwork, startGateway, TOKEN } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { death, eventually, pidIn, test } from "../support/test.ts"

const HELLO = { method: "initialize", params: { protocolVersion: 1 } }
const promptOf = (sessionId: string, text: string) => ({
  method: "session/prompt",
  params: { sessionId, prompt: [{ type: "text", text }] },
})
const wordsIn = (messages) => messages.map((message) => message.params?.update.content?.text ?? "").join("")

test("a question outlives its connection, and waits for the next front end", async ({ box }) => {
  const { client } = await startGateway(box)
  const phone = await client()
  await phone.open({ cwd: box.cwd })
  phone.answers["session/request_permission"] = never
  box.model.will(call("bash", { command: "touch made" }), "Made.")
  phone.prompt().catch(() => {})
  await phone.until(() => phone.questions().length === 1)
  phone.connection.close()

  const laptop = await client()
  expect((await laptop.request("session/list")).sessions[0]._meta.tandem.activity).toBe("waiting")
  await laptop.open({ cwd: box.cwd, sessionId: phone.sessionId })
  await laptop.until(() => laptop.text() === "Made.")
  expect(box.exists("made")).toBe(true)
})

test("a session that nobody watches is released, with its MCP servers", async ({ box }) => {
  const phone = await (await startGateway(box)).client()
  await phone.open({
    cwd: box.cwd,
    mcpServers: [{ name: "own", command: "sh", args: ["-c", "echo $$ > pid; cat > /dev/null"], env: [] }],
  })
  const pid = await pidIn(box, "pid")
  phone.connection.close()
  expect(await death(pid)).toBe(true)
})

test("SIGTERM stops the gateway and its commands", async ({ box }) => {
  const gateway = await startGateway(box, ["--yes"])
  const phone = await gateway.client()
  await phone.open({ cwd: box.cwd })
  box.model.will(call("bash", { command: "sleep 600 & echo $! > pid; wait" }))
  phone.prompt().catch(() => {})
  const pid = await pidIn(box, "pid")
  gateway.process.kill("SIGTERM")
  expect(await gateway.process.ended).toBe(0)
  await death(pid)
})

test("posts that share an id and a connection each get their own messages", async ({ box }) => {
  const { post } = await startGateway(box)
  expect((await post({ method: "session/list" })).messages[0].error.code).toBe(-32001)
  await post(HELLO)
  const open = async () =>
    (await post({ method: "session/new", params: { cwd: box.cwd } })).messages[0].result.sessionId
  const [a, b] = [await open(), await open()]
  box.model.otherwise = (request) => ({ text: [...request.messages.at(-1).content.at(-1).text] })

  const replies = await Promise.all(
    [promptOf(a, "one"), promptOf(b, "two"), promptOf(a, "three")].map((message) => post(message)),
  )
  expect(replies.map(({ messages }) => wordsIn(messages))).toEqual(["one", "two", "three"])
  for (const { messages } of replies)
    expect(messages.at(-1)).toMatchObject({ id: 1, result: { stopReason: "end_turn" } })
})

test("a connection id names a connection of its own", async ({ box }) => {
  const { post } = await startGateway(box)
  const [mine, theirs] = [await post(HELLO), await post(HELLO)].map(({ headers }) => ({
    "acp-connection-id": headers["acp-connection-id"],
  }))
  const { sessionId } = (await post({ method: "session/new", params: { cwd: box.cwd } }, mine)).messages[0].result

  expect(wordsIn((await post(promptOf(sessionId, "Go."), mine)).messages)).toBe("Done.")
  expect((await post(promptOf(sessionId, "Go."), theirs)).messages[0].error.code).toBe(-32002)
  expect((await post(HELLO, { "acp-connection-id": "made-up" })).status).toBe(404)
})

test("a posted prompt's question goes to an attached editor, and a posted cancel stops the turn", async ({ box }) => {
  const [{ post }, editor] = [await startGateway(box), await box.editor()]
  const { sessionId } = editor
  await post(HELLO)
  await post({ method: "session/resume", params: { sessionId, cwd: box.cwd } })
  box.model.will(call("bash", { command: "touch made" }), { text: "endless", breaks: "hang" })
  const turn = post(promptOf(sessionId, "Go."))
  await editor.until(() => editor.text() === "endless")

  expect((await post({ id: undefined, method: "session/cancel", params: { sessionId } })).messages).toEqual([])
  expect((await turn).messages.at(-1).result.stopReason).toBe("cancelled")
  expect(box.exists("made")).toBe(true)
})

test("--connect rides out a lost connection with nothing lost or doubled", async ({ box }) => {
  const gateway = await startGateway(box)
  using network = await flakyNetwork(gateway.origin)
  const buffers = { [box.path("a.txt")]: "unsaved\n" }
  const editor = await box.editor({ args: ["--connect", network.origin], env: { TANDEM_TOKEN: TOKEN }, buffers })
  const watcher = await gateway.client()
  await watcher.open({ cwd: box.cwd, sessionId: editor.sessionId })
  const cut = async () => {
    await editor.until(() => editor.text() === "one ")
    network.down = true
    network.cut()
  }
  box.model.will({ text: ["one ", cut, "two"] }, call("read", { path: "a.txt" }))

  const turn = editor.prompt()
  await watcher.until(() => watcher.text() === "one two")
  network.down = false
  expect([await turn, editor.text(), editor.text("user_message_chunk")]).toEqual(["end_turn", "one two", ""])
  await editor.prompt()
  expect(box.model.results()[0].text).toBe("1\tunsaved")
  expect(editor.updates("session_info_update").filter((update) => update._meta)).toEqual([])
})

test("--connect says why it cannot get in", async ({ box }) => {
  const { origin } = await startGateway(box)
  await expect(
    box.connect({ args: ["--connect", origin], env: { TANDEM_TOKEN: "wrong" } }).initialize(),
  ).rejects.toThrow(/TANDEM_TOKEN/)
  expect(await box.finish(["--acp", "--connect", "nowhere"])).toMatchObject({ code: 2, out: "" })
})

test("a posted prompt that waits behind an editor's turn gets none of its updates", async ({ box }) => {
  const [editor, { post }] = [await box.editor(), await startGateway(box)]
  const { sessionId } = editor
  await post(HELLO)
  await post({ method: "session/resume", params: { sessionId, cwd: box.cwd } })
  let posted: ReturnType<typeof post>
  const queue = async () => {
    posted = post(promptOf(sessionId, "second"))
    await post({ method: "session/set_mode", params: { sessionId, modeId: "default" } })
  }
  box.model.will({ text: ["The ", queue, "editor's."] }, "The caller's.")
  await editor.prompt()
  const { messages } = await posted
  expect(wordsIn(messages)).toBe("The caller's.")
  expect(messages.filter((message) => message.params?.update._meta)).toEqual([])
})

test("a posted cancel also drops the caller's prompt that is still waiting", async ({ box }) => {
  const { post, process } = await startGateway(box, [], { TANDEM_TOKEN: TOKEN, TANDEM_LOG: "debug" })
  await post(HELLO)
  const { sessionId } = (await post({ method: "session/new", params: { cwd: box.cwd } })).messages[0].result
  let waiting: ReturnType<typeof post>
  const cancel = async () => {
    waiting = post(promptOf(sessionId, "second"))
    await eventually(() => process.err.match(/session\/prompt/g).length === 2)
    await post({ id: undefined, method: "session/cancel", params: { sessionId } })
  }
  box.model.will({ text: ["Working.", cancel], breaks: "hang" })
  const answers = [await post(promptOf(sessionId, "first")), await waiting]
  expect(answers.map(({ messages }) => messages.at(-1).result.stopReason)).toEqual(["cancelled", "cancelled"])
})

test("--connect answers a cancel though its gateway is out of reach, and passes it on later", async ({ box }) => {
  const gateway = await startGateway(box)
  using network = await flakyNetwork(gateway.origin)
  const editor = await box.editor({ args: ["--connect", network.origin], env: { TANDEM_TOKEN: TOKEN } })
  box.model.will({ text: "Working.", breaks: "hang" })
  const turn = editor.prompt()
  await editor.until(() => editor.text() === "Working.")
  network.down = true
  network.cut()
  await editor.cancel()
  expect(await turn).toBe("cancelled")

  network.down = false
  expect([await editor.prompt(), editor.text()]).toEqual(["end_turn", "Working.Done."])
})

test("a client that asks far ahead of its reading still gets every answer", async ({ box }) => {
  const { origin } = await startGateway(box)
  const socket = new WebSocket(`${origin.replace("http", "ws")}/acp`, { headers: BEARER })
  await once(socket, "open")
  socket.pause()
  const ids = Array.from({ length: 20_000 }, (_, id) => id)
  for (const id of ids) socket.send(JSON.stringify({ jsonrpc: "2.0", id, ...HELLO }))
  const answered = []
  socket.on("message", (data: Buffer) => answered.push(JSON.parse(data.toString()).id)).resume()
  await eventually(() => answered.length === ids.length)
  expect(answered).toEqual(ids)
  socket.terminate()
})
