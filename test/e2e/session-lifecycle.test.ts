import * as fs from "node:fs"
import { expect } from "vitest"
import { select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { isAlive, type Sandbox } from "../support/sandbox.ts"
import { cases } from "../support/seeded.ts"
import { logText, plantLog } from "../support/stored-sessions.ts"
import { death, eventually, pidIn, test } from "../support/test.ts"

const UNKNOWN = { code: -32002, data: { reason: "unknown_session" } }

/** The official client turns this error from a close into success. */
const errorOnWire = async (editor, method: string) => {
  await editor.send(method).catch(() => {})
  return editor.messages.at(-1).error
}

const restart = async (box: Sandbox, editor, method = "session/load") => {
  editor.agent.stdin.end()
  await editor.agent.ended
  const next = box.connect()
  await next.initialize()
  await next.open({ cwd: box.cwd, sessionId: editor.sessionId }, method)
  return next
}

const titles = async (editor, params = {}) =>
  (await editor.request("session/list", params)).sessions.map(({ title }) => title)

const unmarked = (value) => JSON.parse(JSON.stringify(value, (key, v) => (key === "cache_control" ? undefined : v)))

test("mode, model, effort and remembered answers come back with the session", async ({ box }) => {
  const editor = await box.editor()
  editor.answers["session/request_permission"] = select("allow_always")
  await editor.send("session/set_mode", { modeId: "acceptEdits" })
  await editor.send("session/set_config_option", { configId: "model", value: "claude-haiku-5-5" })
  await editor.send("session/set_config_option", { configId: "effort", value: "low" })
  box.model.will(call("bash", { command: "touch a" }))
  await editor.prompt()
  expect(editor.updates("current_mode_update")).toMatchObject([{ currentModeId: "acceptEdits" }])
  expect(editor.updates("config_option_update")).toHaveLength(3)

  const next = await restart(box, editor, "session/resume")
  expect(next.text()).toBe("")
  expect(next.session.modes.currentModeId).toBe("acceptEdits")
  box.model.will(call("bash", { command: "touch a" }))
  await next.prompt()
  expect(next.questions()).toEqual([])
  expect(box.model.requests.at(-1)).toMatchObject({ model: "claude-haiku-5-5", output_config: { effort: "low" } })
})

test("bypassing permissions does not come back", async ({ box }) => {
  const editor = await box.editor({ args: ["--yes"] })
  await editor.prompt()
  expect((await restart(box, editor)).session.modes.currentModeId).toBe("default")
})

test("an option or value that is not offered is refused, and a custom model is offered", async ({ box }) => {
  const editor = await box.editor({ env: { ANTHROPIC_MODEL: "local/coder:7b" } })
  for (const [configId, value] of [
    ["mode", "turbo"],
    ["model", "absent"],
    ["effort", true],
    ["colour", "low"],
  ]) {
    await expect(editor.send("session/set_config_option", { configId, value })).rejects.toMatchObject({ code: -32602 })
  }
  const { configOptions } = await editor.send("session/set_config_option", {
    configId: "model",
    value: "claude-opus-5-6",
  })
  expect(configOptions.map(({ category }) => category)).toEqual(["mode", "model", "thought_level"])
  expect(configOptions[1].options).toContainEqual({ value: "local/coder:7b", name: "local/coder:7b" })
})

test("each request extends the last, across turns, modes, new instructions and restarts", async ({ box }) => {
  const editor = await box.editor()
  box.model.otherwise = { thinking: "Signed.", text: "Done." }
  box.model.will({ thinking: "Look.", ...call("glob", { pattern: "*" }) })
  await editor.prompt()
  await editor.send("session/set_mode", { modeId: "plan" })
  await editor.prompt()
  box.write("AGENTS.md", "Use tabs.")
  await (await restart(box, editor)).prompt()

  const requests = box.model.requests.map(unmarked)
  expect(requests).toHaveLength(4)
  for (const [index, { system, tools, messages }] of requests.entries()) {
    const latest = requests.at(-1)
    expect([system, tools, messages], `request ${index}`).toEqual([
      latest.system,
      latest.tools,
      latest.messages.slice(0, messages.length),
    ])
  }
  expect(box.model.sent()).toMatch(/Plan mode is on.*Use tabs.*cache_control/)
  expect(box.model.requests[0].system[0].cache_control).toEqual({ type: "ephemeral" })
})

test("a closed session can only be loaded, and a deleted one is gone with its turn", async ({ box }) => {
  const editor = await box.editor()
  const session = { cwd: box.cwd, sessionId: editor.sessionId }
  await editor.prompt("Keep me")
  await editor.send("session/close")
  expect(await errorOnWire(editor, "session/close")).toMatchObject(UNKNOWN)
  await expect(editor.open(session, "session/resume")).rejects.toMatchObject(UNKNOWN)
  expect(await titles(editor)).toEqual(["Keep me"])

  await editor.open(session)
  box.model.will(call("bash", { command: "echo $$ > pid; sleep 600" }))
  const turn = editor.prompt()
  const pid = await pidIn(box, "pid")
  await editor.send("session/delete")
  expect(await turn).toBe("cancelled")
  await death(pid)
  expect(box.exists(box.logOf(session.sessionId))).toBe(false)
  await expect(editor.open(session)).rejects.toMatchObject(UNKNOWN)
  expect(await errorOnWire(editor, "session/delete")).toMatchObject(UNKNOWN)
})

test("a folder lists the same sessions however it is spelt, and none without a prompt", async ({ box }) => {
  const editor = await box.editor()
  fs.symlinkSync(box.cwd, box.path("../link"))
  await editor.open({ cwd: `${box.path("../link")}/` })
  await editor.prompt("Here,\n  on two lines")
  await editor.open({ cwd: box.home })
  await editor.prompt("Elsewhere")

  for (const cwd of [box.cwd, `${box.cwd}/`, box.path("../link")]) {
    expect(await titles(editor, { cwd })).toEqual(["Here, on two lines"])
  }
  expect(await titles(editor)).toHaveLength(2)
  expect(box.model.summaries).toEqual([])
})

test("a session is listed by its title however much came before its first prompt", async ({ box }) => {
  const editor = await box.editor()
  for (let i = 0; i < 100; i++) await editor.send("session/set_mode", { modeId: i % 2 ? "default" : "plan" })
  expect(await titles(editor)).toEqual([])
  await editor.prompt("At last")
  expect(await titles(editor)).toEqual(["At last"])
})

test("pages give each session once, newest first, while others come and go", async ({ box }) => {
  const ids = Array.from({ length: 120 }, (_, n) => {
    const id = plantLog(box, logText({ _tag: "Opened", format: 1, cwd: box.cwd }, { _tag: "Titled", title: `${n}` }))
    const seconds = 1e9 - Math.floor(n / 7)
    return (fs.utimesSync(box.logOf(id), seconds, seconds), id)
  })
  expect((await box.finish(["sessions", "--json"])).out.trimEnd().split("\n")).toHaveLength(120)

  const editor = await box.editor()
  const first = await editor.request("session/list")
  await editor.request("session/delete", { sessionId: first.sessions.at(-1).sessionId })
  await editor.prompt("Newcomer")
  const second = await editor.request("session/list", { cursor: first.nextCursor })
  const third = await editor.request("session/list", { cursor: second.nextCursor })
  expect([first, second, third].flatMap((page) => page.sessions.map(({ sessionId }) => sessionId))).toEqual(ids)
  expect(third.nextCursor).toBeUndefined()
  await expect(editor.request("session/list", { cursor: "nonsense" })).rejects.toMatchObject({ code: -32602 })
})

test("--continue goes on with the folder's latest session and prints only the new answer", async ({ box }) => {
  const ask = (...args: Array<string>) => box.finish(["-C", box.cwd, "-p", ...args])
  expect(await ask("Hello", "--continue")).toMatchObject({ code: 2, err: expect.stringContaining("no session") })
  box.model.will("One.", "Two.", "Other.", "Three.")
  await ask("Older")
  await ask("Newer")
  await box.finish(["-p", "In another folder"])

  expect(await ask("Again", "--continue", "--model", "other-model")).toMatchObject({ code: 0, out: "Three.\n" })
  expect(box.model.sent()).toMatch(/Newer.*Two\..*Again/)
  expect(box.model.requests.at(-1).model).toBe("other-model")
})

test.runIf(fs.existsSync("/proc/self/fd"))(
  "many sessions opened and closed leave descriptors and children where they were",
  async ({ box }) => {
    const editor = await box.editor({ args: ["--yes"] })
    const { pid } = editor.agent
    const children = () => fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean)
    const descriptors = () => fs.readdirSync(`/proc/${pid}/fd`).length
    const cycle = async () => {
      await editor.open({ cwd: box.cwd })
      box.model.will(call("bash", { command: "sleep 600 & echo $! >> pids" }), "Started.")
      await editor.prompt()
      await editor.send("session/close")
    }
    await cycle()
    await eventually(() => children().length === 0)
    const before = descriptors()

    for (let i = 0; i < cases(17); i++) await cycle()
    const started = box.read("pids").trim().split("\n").map(Number)
    expect(started).toHaveLength(1 + cases(17))
    await eventually(() => children().length === 0 && descriptors() <= before && !started.some(isAlive))
  },
)

test("a client that stops reading holds up no turn, and later gets all that it missed", async ({ box }) => {
  const editor = await box.editor()
  const frozen = await box.editor({ session: { sessionId: editor.sessionId } })
  const deltas = Array.from({ length: 200 }, (_, n) => `${n} `.repeat(3000))
  box.model.will({ text: deltas })

  frozen.agent.kill("SIGSTOP")
  expect(await editor.prompt()).toBe("end_turn")
  frozen.agent.kill("SIGCONT")
  await frozen.until(() => frozen.updates("usage_update")[0])
  expect(frozen.text() === deltas.join("")).toBe(true)
})

test("a prompt that starts with a path is a prompt, and the session's title", async ({ box }) => {
  const editor = await box.editor()
  await editor.prompt("/var/log/app.log has errors")
  expect(box.model.sent()).toContain("/var/log/app.log has errors")
  expect(await titles(editor)).toEqual(["/var/log/app.log has errors"])
})

test.for(["session/resume", "session/load"])(
  "%s takes the client's folders as they are now",
  async (method, { box }) => {
    box.write("../extra/a.txt", "a")
    const editor = await box.editor({ session: { additionalDirectories: [box.path("../extra")] } })
    const questionsAfterRead = async () => {
      box.model.will(call("read", { path: "../extra/a.txt" }))
      await editor.prompt()
      return editor.questions().length
    }
    expect(await questionsAfterRead()).toBe(0)
    await editor.open({ cwd: box.cwd, sessionId: editor.sessionId }, method)
    expect(await questionsAfterRead()).toBe(1)
  },
)
