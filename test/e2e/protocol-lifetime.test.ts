import { expect } from "vitest"
import manifest from "../../package.json" with { type: "json" }
import { never, select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { API_KEY } from "../support/sandbox.ts"
import { death, pidIn, test } from "../support/test.ts"
import { openWire, request } from "../support/wire.ts"

test("initialize answers version 1 whatever was asked, and offers a login only to a client that can show one", async ({
  box,
}) => {
  const editor = box.connect()
  expect(await editor.request("initialize", { protocolVersion: 99 })).toMatchObject({
    protocolVersion: 1,
    agentInfo: { version: manifest.version },
    authMethods: [],
  })
  expect((await editor.initialize({ auth: { terminal: true } })).authMethods).toMatchObject([{ type: "terminal" }])
  const [older] = (await editor.initialize({ _meta: { "terminal-auth": true } })).authMethods
  expect(older.type).toBeUndefined()
  expect(older._meta["terminal-auth"].args.at(-1)).toBe("login")
})

test("each delta is one chunk, sent before the next exists", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ text: ["one\u2028", async () => void (await editor.until(() => editor.text())), "two"] })
  await editor.prompt()
  expect(editor.updates("agent_message_chunk").map(({ content }) => content.text)).toEqual(["one\u2028", "two"])
})

const endings = {
  EOF: ({ agent }) => agent.stdin.end(),
  SIGTERM: ({ agent }) => agent.kill("SIGTERM"),
  "a closed stdout": ({ agent, send }) => (agent.stdout.destroy(), send(request(2, "session/list"))),
}
for (const [ending, end] of Object.entries(endings)) {
  test(`${ending} cancels the turn, stops its children and exits with 0`, async ({ box }) => {
    const wire = openWire(box)
    box.model.will(call("bash", { command: "trap '' TERM; sleep 600 & echo $! > pid; wait" }))
    wire.send(request(1, "session/prompt", await wire.start()))
    const pid = await pidIn(box, "pid")

    end(wire)
    expect(await wire.agent.ended).toBe(0)
    await death(pid)
    expect(box.model.requests).toHaveLength(1)
    if (ending !== "a closed stdout") expect((await wire.reply(1)).result.stopReason).toBe("cancelled")
  })
}

test("requests that came before EOF are answered, even one without a line feed", async ({ box }) => {
  const lines = [request(1, "initialize", { protocolVersion: 1 }), request(2, "session/new", { cwd: box.cwd })]
  const wire = openWire(box)
  wire.agent.stdin.end(lines.map((line) => JSON.stringify(line)).join("\r\n"))
  expect(await wire.agent.ended).toBe(0)
  expect(wire.replies()).toMatchObject([{ id: 1 }, { id: 2, result: { sessionId: expect.any(String) } }])
})

test("sessions run at once, each in its folder, and a cancel stops only its own", async ({ box }) => {
  box.write("other/.keep", "")
  const editor = await box.editor({ args: ["--yes", "-C", box.home] })
  box.model.will(call("bash", { command: "echo $$ > pid; sleep 600" }))
  const [first, slow] = [editor.sessionId, editor.prompt()]
  await pidIn(box, "pid")

  await editor.open({ cwd: box.path("other") })
  box.model.will(call("bash", { command: "pwd" }), async () => {
    await editor.connection.agent.notify("session/cancel", { sessionId: first })
    return `The other was ${await slow}.`
  })
  expect(await editor.prompt()).toBe("end_turn")
  expect(editor.text()).toBe("The other was cancelled.")
  expect(box.model.results()).toEqual([{ text: expect.stringContaining(box.path("other")), failed: false }])
  expect(editor.questions()).toEqual([])
})

const nonAnswers = {
  "an error": () => Promise.reject(new Error("The dialog crashed")),
  "a cancelled outcome": () => ({ outcome: { outcome: "cancelled" } }),
  "an option never offered": select("allow_everything"),
  nonsense: () => ({ outcome: "allow" }),
  silence: never,
}
for (const [name, answer] of Object.entries(nonAnswers)) {
  test(`${name} in place of permission is a rejection, and the turn goes on`, async ({ box }) => {
    const editor = await box.editor({ env: answer === never ? { TANDEM_EDITOR_TIMEOUT_MS: "200" } : {} })
    editor.answers["session/request_permission"] = answer
    box.model.will(call("bash", { command: "touch ran" }))

    expect(await editor.prompt()).toBe("end_turn")
    expect(editor.questions()).toHaveLength(1)
    expect(box.exists("ran")).toBe(false)
    expect(box.model.results()).toMatchObject([{ failed: true }])
  })
}

test("cancel withdraws an open question, and no update follows the response", async ({ box }) => {
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  box.model.will(call("bash", { command: "touch ran" }))
  const turn = editor.prompt()
  await editor.until(() => editor.questions()[0])
  expect(editor.cards()).toMatchObject([{ kind: "execute", title: expect.stringContaining("touch ran") }])

  await editor.cancel()
  expect(await turn).toBe("cancelled")
  await editor.request("session/list")
  expect(editor.received("$/cancel_request")).toHaveLength(1)
  const after = editor.messages.slice(editor.messages.findIndex(({ result }) => result?.stopReason))
  expect(after.filter(({ params }) => params?.update?.toolCallId)).toEqual([])
  expect(editor.cards()[0].status).toBe("failed")
})

test("stdout holds only protocol when other code logs, throws or writes at exit", async ({ box }) => {
  box.write(
    "noisy.cjs",
    `process.on("SIGUSR2", () => {
      console.log("noise in a turn")
      require("node:fs").writeFileSync(${JSON.stringify(box.path("logged"))}, String(process.pid))
      Promise.reject(new Error("a stray rejection"))
      throw new Error("a stray throw")
    })
    process.on("exit", () => console.log("noise at exit"))`,
  )
  const wire = openWire(box, { NODE_OPTIONS: `--require ${box.path("noisy.cjs")}`, ANTHROPIC_LOG: "debug" })
  box.model.will(async () => (wire.agent.kill("SIGUSR2"), await pidIn(box, "logged"), "Done."))
  expect((await wire.ask("session/prompt", await wire.start())).result).toMatchObject({ stopReason: "end_turn" })
  wire.agent.stdin.end()

  expect(await wire.agent.ended).toBe(0)
  expect(wire.messages().filter(({ jsonrpc }) => jsonrpc !== "2.0")).toEqual([])
  for (const text of ["noise in a turn", "a stray throw", "noise at exit"]) expect(wire.agent.err).toContain(text)
})

test("stderr is quiet by default, and TANDEM_LOG traces requests without their secrets", async ({ box }) => {
  const logOf = async (env) => {
    const mcpServers = [{ name: "absent", command: box.path("absent"), env: [{ name: "TOKEN", value: "hunter2" }] }]
    const editor = await box.editor({ env, session: { mcpServers } })
    await editor.prompt()
    editor.agent.stdin.end()
    await editor.agent.ended
    return editor.agent.err
  }
  expect(await logOf({})).toBe("")
  const log = await logOf({ TANDEM_LOG: "debug" })
  expect(log).toContain("session/prompt")
  expect(log).not.toMatch(new RegExp(`hunter2|${API_KEY}`))
})
