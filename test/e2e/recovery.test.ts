import * as fs from "node:fs"
import { Readable, Writable } from "node:stream"
import { ndJsonStream } from "@agentclientprotocol/sdk"
import { expect } from "vitest"
import { Editor, never } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { COMMAND, type Sandbox } from "../support/sandbox.ts"
import { logText, plantLog, SAMPLE_LOG } from "../support/stored-sessions.ts"
import { pidIn, test } from "../support/test.ts"

/** Kills the editor's agent, lets `damage` change the log, and loads the session in a new one. */
const crashAndLoad = async (box: Sandbox, editor, damage = (log: string) => log) => {
  editor.agent.kill("SIGKILL")
  await editor.agent.ended
  const path = box.logOf(editor.sessionId)
  box.write(path, damage(box.read(path)))
  return box.editor({ session: { sessionId: editor.sessionId } })
}

/** An editor whose agent can grow no file past `kib`. */
const cramped = async (box: Sandbox, kib: number) => {
  const limited = ["-c", `ulimit -f ${kib}; exec "$@"`, "bash", process.execPath, COMMAND, "--acp"]
  const agent = box.spawn("bash", limited, {}, false)
  const editor = new Editor(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)))
  box.editors.push(editor)
  await editor.initialize()
  return Object.assign(editor, { agent })
}

test("the sample log of format 1 opens whole and can be continued", async ({ box }) => {
  const sessionId = plantLog(box, SAMPLE_LOG)
  const editor = await box.editor({ session: { sessionId } })

  expect(editor.text("user_message_chunk")).toMatch(/^Fix the sum\..*Add a test\.$/s)
  expect(editor.text()).not.toMatch(/damaged|interrupted/)
  expect(editor.cards().map(({ kind, status }) => `${kind} ${status}`)).toEqual([
    "read completed",
    "edit completed",
    "execute completed",
    "read completed",
  ])
  expect(editor.session.configOptions.map(({ currentValue }) => currentValue)).toEqual([
    "default",
    "claude-opus-5-6",
    "high",
  ])
  box.model.will(call("bash", { command: "echo checked" }))
  expect(await editor.prompt("Once more.")).toBe("end_turn")
  expect(editor.questions()).toEqual([])
  expect(box.model.sent()).toMatch(/The sum was fixed.*Add a test.*Once more/)
  expect(fs.readFileSync(box.logOf(sessionId)).subarray(0, SAMPLE_LOG.length)).toEqual(SAMPLE_LOG)
})

test("half-streamed text survives SIGKILL, for the user and for the model", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ thinking: "Hmm.", text: ["The first ", "half"], breaks: "hang" })
  editor.prompt().catch(() => {})
  await editor.until(() => editor.text() === "The first half")

  const next = await crashAndLoad(box, editor)
  expect(next.text()).toMatch(/^The first half\s+The last turn was interrupted/)
  expect(next.text("agent_thought_chunk")).toBe("Hmm.")
  await next.prompt()
  expect(box.model.requests.at(-1).messages[1].content).toEqual([{ type: "text", text: "The first half" }])
})

test("a call that SIGKILL interrupts is failed, and the model is told that its outcome is unknown", async ({ box }) => {
  const editor = await box.editor()
  const commands = ["echo $$ > pid; sleep 600", "touch second"]
  box.model.will({ calls: commands.map((command) => ({ name: "bash", input: { command } })) })
  editor.prompt().catch(() => {})
  await pidIn(box, "pid")

  const next = await crashAndLoad(box, editor)
  await next.prompt()
  expect(next.cards().map(({ status }) => status)).toEqual(["failed"])
  expect(box.model.results().map(({ text }) => text)).toEqual([expect.stringContaining("unknown"), "Not run."])
  expect(box.exists("second")).toBe(false)
})

test.for([
  ["a torn last record", (log) => `${log}{"_tag":"Text","te`],
  ["a line of NULs", (log) => log.replace('{"_tag":"Prompted"', `${"\0".repeat(512)}\n$&`)],
  ["NULs inside a record", (log) => log.replace('"Metered"', '"Me\0\0\0ed"')],
  ["a garbled first record", (log) => `#${log.slice(1)}`],
  ["a garbled reply", (log) => log.replace('"Replied"', '"Repl')],
])("%s costs nothing else, and the user is told once", async ([, damage], { box }) => {
  const editor = await box.editor()
  box.model.will({ thinking: "First.", text: "One." }, { thinking: "Second.", text: "Two." })
  await editor.prompt("A")
  await editor.prompt("B")

  const next = await crashAndLoad(box, editor, damage)
  expect(next.text()).toMatch(/^One\.Two\.\s+1 record .* damaged\.\s+$/)
  expect((await next.request("session/list", { cwd: box.cwd })).sessions).toMatchObject([{ title: "A" }])
  await next.prompt("C")
  expect(box.model.sent()).toMatch(/One\..*Two\./)
  expect((await crashAndLoad(box, next)).text().match(/damaged/g)).toHaveLength(1)
})

test("a log of a newer format is refused and left untouched", async ({ box }) => {
  const log = `${logText({ _tag: "Opened", format: 3, cwd: box.cwd }, { _tag: "Novelty" })}{"torn`
  const sessionId = plantLog(box, log)
  const editor = await box.editor()

  for (const method of ["session/load", "session/resume"]) {
    await expect(editor.open({ cwd: box.cwd, sessionId }, method)).rejects.toMatchObject({
      message: expect.stringContaining("Upgrade Tandem"),
      data: { reason: "newer_format" },
    })
  }
  expect(box.read(box.logOf(sessionId))).toBe(log)
})

test("a full disk is a clear error, nothing unsaved is shown or run, and the session goes on", async ({ box }) => {
  const editor = await cramped(box, 64)
  await editor.open({ cwd: box.cwd })
  box.model.will("Saved.", { text: "x".repeat(70_000), ...call("bash", { command: "touch ran" }) })
  await editor.prompt()

  await expect(editor.prompt()).rejects.toThrow(/Could not save the session to .*log\.jsonl: file too large/)
  expect(editor.text()).toBe("Saved.")
  expect(box.exists("ran")).toBe(false)
  expect(await editor.prompt()).toBe("end_turn")
  expect((await crashAndLoad(box, editor)).text()).not.toContain("damaged")
})

test("an interrupted session can be read while the disk is still full", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ text: ["So far.", never] })
  editor.prompt().catch(() => {})
  await editor.until(() => editor.text())
  editor.agent.kill("SIGKILL")
  await editor.agent.ended

  const reader = await cramped(box, 1)
  await reader.open({ cwd: box.cwd, sessionId: editor.sessionId })
  expect(reader.text()).toBe("So far.")
  await expect(reader.prompt()).rejects.toThrow("Could not save the session")
})

test("unreadable logs among many are named, and the rest are listed", async ({ box }) => {
  const editor = await box.editor()
  await editor.prompt("Healthy")
  const [garbage, folder, loop] = ["not a log\n", "", ""].map((text) =>
    box.logOf(plantLog(box, text, editor.sessionId)),
  )
  for (const path of [folder, loop]) fs.rmSync(path)
  fs.mkdirSync(folder)
  fs.symlinkSync(loop, loop)

  const { sessions, _meta } = await editor.request("session/list", { cwd: box.cwd })
  expect(sessions).toMatchObject([{ title: "Healthy" }])
  expect(_meta.tandem.unreadable.toSorted((a, b) => a.localeCompare(b))).toEqual([garbage, folder, loop])

  const { code, out, err } = await box.finish(["sessions"])
  expect([code, out]).toEqual([0, expect.stringContaining("Healthy")])
  expect(err.trimEnd().split("\n").toSorted()).toEqual(
    [garbage, folder, loop].map((path) => `tandem: ${path} is damaged or cannot be read, so it is not listed.`),
  )
})
