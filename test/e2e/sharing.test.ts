import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:net"
import { dirname, join } from "node:path"
import { createInterface } from "node:readline"
import { expect } from "vitest"
import { never, select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import type { EditorOptions, Sandbox } from "../support/sandbox.ts"
import { death, eventually, pidIn, test } from "../support/test.ts"

const joining = (box: Sandbox, { sessionId }: { sessionId: string }, options: EditorOptions = {}) =>
  box.editor({ ...options, session: { sessionId, ...options.session } })

const pair = async (box: Sandbox, first: EditorOptions = {}, second: EditorOptions = {}) => {
  const holder = await box.editor(first)
  return [holder, await joining(box, holder, second)]
}

const holderLinks = (box: Sandbox, sessionId: string) =>
  fs.readdirSync(dirname(box.logOf(sessionId))).filter((name) => name.startsWith("holder."))

test("an editor that joins in mid-turn sees each delta once", async ({ box }) => {
  const holder = await box.editor()
  let joined
  box.model.will({ text: ["one ", "two ", () => joined, "three"] })
  joined = holder.until(() => holder.text() === "one two ").then(() => joining(box, holder))
  await holder.prompt("Count.")
  const relay = await joined

  await relay.until(() => relay.text().endsWith("three"))
  expect([relay.text("user_message_chunk"), relay.text()]).toEqual(["Count.", "one two three"])
  expect(holder.text("user_message_chunk")).toBe("")
})

test("prompts from two editors queue, and a change of mode reaches both", async ({ box }) => {
  const [holder, relay] = await pair(box)
  let second = Promise.resolve("not sent")
  box.model.will(
    {
      text: [
        "first ",
        () => ((second = relay.prompt("B")), relay.send("session/set_mode", { modeId: "plan" })),
        "done. ",
      ],
    },
    "second.",
  )
  await holder.prompt("A")
  expect(await second).toBe("end_turn")

  await holder.until(() => holder.text().endsWith("second."))
  for (const editor of [holder, relay]) {
    expect(editor.text()).toBe("first done. second.")
    expect(editor.updates("current_mode_update")).toMatchObject([{ currentModeId: "plan" }])
  }
})

test("a watcher's error is an abstention, and the prompter's is a rejection", async ({ box }) => {
  const [holder, relay] = await pair(box)
  relay.answers["session/request_permission"] = () => Promise.reject(new Error("cannot show it"))
  holder.answers["session/request_permission"] = () =>
    relay.until(() => relay.questions().length > 0).then(select("allow"))
  box.model.will(call("bash", { command: "touch allowed" }))
  await holder.prompt()

  holder.answers["session/request_permission"] = never
  box.model.will(call("bash", { command: "touch rejected" }))
  await relay.prompt()
  expect([box.exists("allowed"), box.exists("rejected")]).toEqual([true, false])
  await holder.until(() => holder.received("$/cancel_request").length === 1)
})

test("an editor that joins while a question is open is asked too", async ({ box }) => {
  const holder = await box.editor()
  holder.answers["session/request_permission"] = never
  box.model.will(call("bash", { command: "touch made" }))
  const turn = holder.prompt()
  await holder.until(() => holder.questions().length === 1)
  const relay = await joining(box, holder)

  expect(await turn).toBe("end_turn")
  expect(box.exists("made")).toBe(true)
  const methods = relay.messages.map((message) => message.params?.update?.sessionUpdate ?? message.method)
  expect(methods.indexOf("tool_call")).toBeLessThan(methods.indexOf("session/request_permission"))
})

test("files come from the prompting editor, or else from one that lends them", async ({ box }) => {
  box.write("a.txt", "disk\n")
  const [holder, relay] = await pair(
    box,
    { buffers: { [box.path("a.txt")]: "holder\n" } },
    { buffers: { [box.path("a.txt")]: "relay\n" } },
  )
  const seen = []
  for (const editor of [holder, relay, await joining(box, holder)]) {
    box.model.will(call("read", { path: "a.txt" }), "Read.")
    await editor.prompt()
    seen.push(box.model.results().at(-1).text)
  }
  expect(seen).toEqual(["1\tholder", "1\trelay", "1\tholder"])
})

test("--yes covers only its own prompts in a session that it joins", async ({ box }) => {
  const [holder, relay] = await pair(box, {}, { args: ["--yes"] })
  expect(relay.session.modes.currentModeId).toBe("default")
  box.model.will(call("bash", { command: "true" }), "Ran.", call("bash", { command: "true" }))
  await relay.prompt()
  expect(holder.questions()).toHaveLength(0)
  await holder.prompt()
  expect(holder.questions()).toHaveLength(1)
})

test("a take-over fails the lost prompt, ends its call, and lowers bypass mode in the open", async ({ box }) => {
  const [holder, relay] = await pair(box, { args: ["--yes"] })
  box.model.will(call("bash", { command: "sleep 600 & echo $! > pid; wait" }))
  const lost = relay.prompt().catch((error) => error)
  const pid = await pidIn(box, "pid")
  await holder.crash()

  expect(await lost).toMatchObject({ code: -32603, data: { reason: "holder_lost" } })
  expect(await relay.prompt()).toBe("end_turn")
  await death(pid)
  expect(relay.cards().map((card) => card.status)).toEqual(["failed"])
  expect(relay.text()).toContain("interrupted")
  expect(relay.updates("current_mode_update")).toMatchObject([{ currentModeId: "default" }])
  expect(box.model.requests).toHaveLength(2)
})

test("a holder that exits ends a relay's prompt with an error too", async ({ box }) => {
  const [holder, relay] = await pair(box)
  box.model.will({ text: "half", breaks: "hang" })
  const lost = relay.prompt().catch((error) => error)
  await relay.until(() => relay.text() === "half")
  holder.agent.stdin.end()

  expect(await lost).toMatchObject({ data: { reason: "holder_lost" } })
  expect(await holder.agent.ended).toBe(0)
  expect(await relay.prompt()).toBe("end_turn")
  expect(relay.text()).toMatch(/^half\s+The turn was interrupted[^]*Done\.$/)
})

test("a relay's own MCP servers start only when it takes over", async ({ box }) => {
  const mcpServers = [{ name: "own", command: "sh", args: ["-c", "echo $$ > pid; cat > /dev/null"], env: [] }]
  const [holder, relay] = await pair(box, {}, { session: { mcpServers } })
  await relay.prompt()
  expect(box.exists("pid")).toBe(false)
  holder.agent.kill("SIGKILL")
  expect(await pidIn(box, "pid")).toBeGreaterThan(0)
})

test("of four relays that race for a session, one takes it", async ({ box }) => {
  const holder = await box.editor()
  const relays = await Promise.all([1, 2, 3, 4].map(() => joining(box, holder)))
  holder.agent.kill("SIGKILL")
  await eventually(() => holderLinks(box, holder.sessionId).length === 2)
  for (const relay of relays) await relay.prompt().catch(() => relay.prompt())

  expect(holderLinks(box, holder.sessionId)).toEqual(["holder.1", "holder.2"])
  for (const relay of relays) await relay.until(() => relay.text() === "Done.".repeat(4))
})

test("a session is archived only by its last client's close, and a relay can delete it", async ({ box }) => {
  const [holder, relay] = await pair(box)
  await holder.prompt()
  await holder.send("session/close")
  expect(await relay.prompt()).toBe("end_turn")
  await relay.send("session/close")
  await expect(holder.send("session/resume", { cwd: box.cwd })).rejects.toMatchObject({ code: -32002 })

  for (const editor of [holder, relay]) await editor.open({ cwd: box.cwd, sessionId: holder.sessionId })
  await relay.send("session/delete")
  for (const editor of [holder, relay]) await expect(editor.prompt()).rejects.toMatchObject({ code: -32002 })
  expect(fs.existsSync(box.logOf(holder.sessionId))).toBe(false)
})

test("a holder that has stopped is named by its pid", async ({ box }) => {
  const [holder, relay] = await pair(box)
  holder.agent.kill("SIGSTOP")
  const errors = await Promise.all(
    [relay.prompt(), joining(box, holder)].map((attempt) => attempt.catch((error) => error)),
  )
  for (const error of errors) expect(error.message).toContain(`pid ${holder.agent.pid}`)

  holder.agent.kill("SIGCONT")
  expect(await relay.prompt()).toBe("end_turn")
})

test("a holder of another version is named, not waited on", async ({ box }) => {
  const first = await box.editor()
  await first.prompt()
  first.agent.stdin.end()
  await first.agent.ended
  const path = join(box.root, "4242-socket")
  const stranger = createServer((socket) =>
    createInterface({ input: socket.on("error", () => {}) }).on("line", (line) => {
      const result = { protocolVersion: 1, agentInfo: { version: "9.0.0" }, _meta: { tandem: { sharing: 9 } } }
      socket.write(`${JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, result })}\n`)
    }),
  )
  await once(stranger.listen(path), "listening")
  fs.symlinkSync(path, join(dirname(box.logOf(first.sessionId)), "holder.2"))

  await expect(joining(box, first)).rejects.toThrow(/9\.0\.0 \(pid 4242\)/)
  stranger.close()
})

test("sharing works under a data folder too long for a socket, and all of it is private", async ({ box }) => {
  const env = { XDG_DATA_HOME: join(box.root, "d".repeat(150)) }
  const [holder, relay] = await pair(box, { env }, { env })
  await holder.prompt()
  await relay.until(() => relay.text() === "Done.")

  const folder = join(env.XDG_DATA_HOME, "tandem/sessions", holder.sessionId)
  const socket = fs.readlinkSync(join(folder, "holder.1"))
  for (const path of [folder, join(folder, "log.jsonl"), socket, dirname(socket)])
    expect(fs.statSync(path).mode & 0o077).toBe(0)
  holder.agent.stdin.end()
  relay.agent.stdin.end()
  await Promise.all([holder.agent.ended, relay.agent.ended])
})

test.for(["holder", "relay"])("nobody takes over a session while its %s deletes it", async (who, { box }) => {
  const server = (script: string) => ({ mcpServers: [{ name: "own", command: "sh", args: ["-c", script], env: [] }] })
  const holder = await box.editor({ session: server("trap '' TERM; echo $$ > pid; while :; do sleep 1; done") })
  const relay = await box.editor({ session: { sessionId: holder.sessionId, ...server("touch taken; cat") } })
  await pidIn(box, "pid")
  await (who === "holder" ? holder : relay).send("session/delete")
  for (const editor of [relay, holder]) await expect(editor.prompt()).rejects.toMatchObject({ code: -32002 })
  expect(box.exists("taken")).toBe(false)
})

test("a client that resumes from its position keeps a running command's earlier output", async ({ box }) => {
  const holder = await box.editor()
  box.model.will(call("bash", { command: "echo early; until [ -e go ]; do sleep 0.02; done; echo late; sleep 600" }))
  const turn = holder.prompt()
  const shown = (editor) => editor.updates("tool_call_update").at(-1)?.content?.[0].content.text
  await holder.until(() => shown(holder) === "early\n")
  const after = holder.received("session/update").findLast(({ _meta }) => _meta)._meta.tandem.at
  const back = box.connect()
  await back.initialize()
  await back.open({ cwd: box.cwd, sessionId: holder.sessionId, _meta: { tandem: { after } } }, "session/resume")
  box.write("go", "")

  expect(await back.until(() => shown(back))).toBe("early\nlate\n")
  await Promise.all([holder.cancel(), turn])
})
