import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { expect } from "vitest"
import { EVENT_FIELDS } from "../../src/domain/session/events.ts"
import { bash, edit, play, read } from "../support/calls.ts"
import { call } from "../support/model-server.ts"
import { API_KEY, type Sandbox } from "../support/sandbox.ts"
import { plantLog, SAMPLE_LOG } from "../support/stored-sessions.ts"
import { test } from "../support/test.ts"

const SAMPLE = "test/fixtures/format-2"
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
const LARGE_IMAGE = Buffer.concat([Buffer.from(PIXEL, "base64"), Buffer.alloc(300_000, 7)]).toString("base64")

const folderOf = (box: Sandbox, sessionId: string) => dirname(box.logOf(sessionId))
const recordsOf = (box: Sandbox, sessionId: string) =>
  box
    .read(box.logOf(sessionId))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line))
const contentsOf = (box: Sandbox, sessionId: string) => {
  const folder = join(folderOf(box, sessionId), "content")
  return fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => join(folder, name)) : []
}
const storedBytes = (box: Sandbox, sessionId: string) =>
  [box.logOf(sessionId), ...contentsOf(box, sessionId)].reduce((sum, path) => sum + fs.statSync(path).size, 0)
const restart = async (box: Sandbox, editor, options = {}) => {
  editor.agent.stdin.end()
  await editor.agent.ended
  return box.editor({ ...options, session: { sessionId: editor.sessionId } })
}

test("the sample of format 2 holds every kind of event, opens whole, and goes on with its undo history", async ({
  box,
}) => {
  const log = fs.readFileSync(`${SAMPLE}/log.jsonl`, "utf8")
  const stored = Object.keys(EVENT_FIELDS).filter((tag) => tag !== "Unknown")
  for (const tag of stored) expect(log).toContain(`"_tag":"${tag}"`)
  const sessionId = plantLog(box, log.replaceAll('"/project', `"${box.cwd}`))
  for (const name of ["content", "undo"])
    fs.cpSync(join(SAMPLE, name), join(folderOf(box, sessionId), name), { recursive: true })
  box.write("sum.js", "export const sum = (a, b) => a + b\n")
  const editor = await box.editor({ session: { sessionId } })

  expect(editor.text("user_message_chunk")).toMatch(/^Fix the sum\..*read the notes\.$/s)
  expect(editor.cards().at(-1).rawOutput.output).toContain("Note 300")
  await editor.prompt()
  expect(box.model.sent()).toMatch(/The sum was fixed.*It is right.*Note 300/)
  await editor.prompt("/undo 3")
  expect(box.read("sum.js")).toContain("a - b")
})

test("a log of format 1 is left alone by a load, and names format 2 before its first new record", async ({ box }) => {
  const sample = SAMPLE_LOG.toString().replace(/"cwd":"[^"]*"/, `"cwd":"${box.cwd}"`)
  const sessionId = plantLog(box, sample)
  const editor = await box.editor({ session: { sessionId } })
  expect(box.read(box.logOf(sessionId))).toBe(sample)

  await editor.prompt()
  const [first] = box.read(box.logOf(sessionId)).slice(sample.length).split("\n")
  expect(JSON.parse(first)).toMatchObject({ _tag: "Opened", format: 2, cwd: box.cwd })
})

test("a record of a later kind keeps its position, and a garbled kind is damage", async ({ box }) => {
  const first = await box.editor()
  await first.prompt()
  const before = recordsOf(box, first.sessionId).length
  first.agent.stdin.end()
  await first.agent.ended
  fs.appendFileSync(box.logOf(first.sessionId), '{"_tag":"FromLater","text":1}\n{"_tag":"Said","text":"After."}\n')

  const second = await box.editor({ session: { sessionId: first.sessionId } })
  expect(second.text()).toBe("Done.After.")
  expect(second.received("session/update").findLast(({ _meta }) => _meta)._meta.tandem.at).toEqual([before + 1, 0])
  fs.appendFileSync(box.logOf(first.sessionId), '{"_tag":"Sa#d","text":"x"}\n')
  expect((await restart(box, second)).text()).toContain("damaged")
})

test("events carry their time, turn, message and parent call, and a reply its provider and model", async ({ box }) => {
  const editor = await box.editor()
  box.write("a.txt", "a")
  box.model.will(
    { text: ["One ", "two."], ...call("task", { description: "d", prompt: "p" }) },
    read("a.txt"),
    "Inner.",
  )
  const start = Date.now()
  await editor.prompt()
  await editor.prompt()

  const records = recordsOf(box, editor.sessionId)
  const tagged = (tag: string) => records.filter(({ _tag }) => _tag === tag)
  const turn = records.slice(records.indexOf(tagged("Prompted")[0]), records.indexOf(tagged("TurnEnded")[0]) + 1)
  const [task, inner] = tagged("CallStarted")
  expect(turn.filter(({ time, turnId }) => !(time >= start) || turnId !== turn[0].turnId)).toEqual([])
  expect(tagged("Prompted")[1].turnId).not.toBe(turn[0].turnId)
  expect(tagged("Replied")[0]).toMatchObject({
    provider: "anthropic",
    model: "claude-opus-5-6",
    messageId: tagged("Text")[0].messageId,
  })
  // Deltas that arrive together are one record, and still a chunk each.
  expect(editor.updates("agent_message_chunk").slice(0, 2)).toMatchObject(
    ["One ", "two."].map((text) => ({ content: { text }, messageId: tagged("Text")[0].messageId })),
  )
  expect([inner, ...tagged("SubagentText")]).toMatchObject([
    { parentCall: task.id },
    { parentCall: task.id, text: "Inner." },
  ])
  expect(editor.text()).not.toContain("Inner.")
})

test("a cancelled compaction has a start and an end in the log", async ({ box }) => {
  const editor = await box.editor()
  await editor.prompt()
  box.model.summary = async () => (await editor.cancel(), { breaks: "hang" })
  expect(await editor.prompt("/compact")).toBe("cancelled")
  expect(recordsOf(box, editor.sessionId).filter(({ _tag }) => _tag.startsWith("Compact"))).toMatchObject([
    { _tag: "CompactionStarted" },
    { _tag: "CompactionEnded", outcome: "cancelled" },
  ])
})

test("large content is stored once, and the model and a replay get it whole after a restart", async ({ box }) => {
  const output = `\ufeff${"é🙂 line\n".repeat(3000)}`
  box.write("out.txt", output)
  const first = await box.editor({ args: ["--yes"] })
  box.model.will(bash("cat out.txt"), bash("cat out.txt"))
  const image = { type: "image", mimeType: "image/png", data: LARGE_IMAGE }
  await first.prompt([image, { type: "text", text: "Look." }, image])
  const sent = box.model.requests.at(-1).messages[0]

  expect(contentsOf(box, first.sessionId)).toHaveLength(2)
  expect(storedBytes(box, first.sessionId)).toBeLessThan(LARGE_IMAGE.length + 2 * Buffer.byteLength(output))
  const second = await restart(box, first)
  expect(second.updates("user_message_chunk")[0].content).toEqual(image)
  expect(second.cards().map(({ rawOutput }) => rawOutput.output)).toEqual([output, output])
  await second.prompt()
  expect(box.model.requests.at(-1).messages[0]).toEqual(sent)
  expect(box.model.results().map(({ text }) => text)).toEqual([output, output])
})

test.for([
  ["many lines", "a line of text\n"],
  ["one line", "a minified(text);"],
])("a small edit of a large file of %s adds little", async ([, unit], { box }) => {
  box.write("big.txt", `${unit.repeat(50_000)}NEEDLE${unit.repeat(50_000)}`)
  const editor = await box.editor({ args: ["--yes"] })
  await editor.prompt()
  const before = storedBytes(box, editor.sessionId)
  await play(box, editor, edit("big.txt", "NEEDLE", "THREAD"))

  expect(editor.cards()[0].content[0]).toMatchObject({
    oldText: expect.stringContaining("NEEDLE"),
    newText: expect.stringContaining("THREAD"),
  })
  expect(storedBytes(box, editor.sessionId) - before).toBeLessThan(25_000)
})

test.for([
  ["missing", (path: string) => fs.rmSync(path)],
  ["cut short", (path: string) => fs.truncateSync(path, 100)],
])("content that is %s is named as missing, and the session goes on", async ([, damage], { box }) => {
  const first = await box.editor({ args: ["--yes"] })
  await play(box, first, bash("seq 5000"))
  contentsOf(box, first.sessionId).forEach(damage)

  const second = await restart(box, first)
  expect(second.cards()[0].rawOutput.output).toContain("missing")
  expect(await second.prompt()).toBe("end_turn")
  expect(box.model.results()).toMatchObject([{ text: expect.stringContaining("missing") }])
})

test("text that looks like a reference stays text", async ({ box }) => {
  const editor = await box.editor({ args: ["--yes"] })
  await play(box, editor, bash("seq 5000"))
  box.write("forged.txt", recordsOf(box, editor.sessionId).find(({ _tag }) => _tag === "CallEnded").text)
  expect(await play(box, editor, bash("cat forged.txt"))).toMatchObject([
    { text: expect.stringMatching(/^.[0-9a-f]{32}:\d+$/) },
  ])
})

test("a secret is blanked from content, but not from a path, so undo still finds the file", async ({ box }) => {
  const name = `${API_KEY}.txt`
  const editor = await box.editor({ args: ["--yes"] })
  box.write("name", name)
  await play(box, editor, bash('echo made > "$(cat name)"; cat name; seq 5000'))

  const stored = contentsOf(box, editor.sessionId).map((path) => box.read(path))
  expect(stored).toEqual([expect.stringMatching(/^\[redacted]\.txt1\n/)])
  await editor.prompt("/undo")
  expect(box.exists(name)).toBe(false)
})

test("a custom header's value is a secret only if its name says so", async ({ box }) => {
  const env = { ANTHROPIC_CUSTOM_HEADERS: "X-Team: platform-infrastructure\nX-Auth-Token: Bearer 0123456789abcdef" }
  const editor = await box.editor({ env })
  box.write("a.txt", "platform-infrastructure 0123456789abcdef")
  expect(await play(box, editor, read("a.txt"))).toMatchObject([
    { text: expect.stringContaining("platform-infrastructure [redacted]") },
  ])
})

test("a replay leaves old notices out, but tells of the turn that this load found interrupted", async ({ box }) => {
  const capabilities = { session: { notices: {} } }
  const first = await box.editor({ capabilities })
  box.model.will({ error: { status: 529, headers: { "retry-after-ms": "1" } } }, { text: "Half", breaks: "hang" })
  first.prompt().catch(() => {})
  await first.until(() => first.text())
  first.agent.kill("SIGKILL")

  const second = await restart(box, first, { capabilities })
  expect(second.updates("notice")).toMatchObject([{ title: expect.stringContaining("interrupted") }])
  expect((await restart(box, second, { capabilities })).updates("notice")).toEqual([])
})

test("a request that broke off is counted, beside the one that replaced it", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ text: "Half", breaks: "reset", inputTokens: 1000 }, { text: "Whole", inputTokens: 2000 })
  await editor.prompt()
  await editor.prompt("/usage")
  expect(editor.text()).toContain("Input: 3,000 tokens")
})
