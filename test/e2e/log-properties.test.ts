import * as fs from "node:fs"
import { describe, expect } from "vitest"
import { emptyReading, readRecord } from "../../src/domain/session/log-records.ts"
import { advance, initialState } from "../../src/domain/session/state.ts"
import { messagesOf } from "../../src/domain/transcript/transcript.ts"
import { adapter as chat } from "../../src/layers/model/apis/chat.ts"
import { adapter as messages } from "../../src/layers/model/apis/messages.ts"
import { adapter as responses } from "../../src/layers/model/apis/responses.ts"
import { knownQuirks } from "../../src/layers/model/quirks.ts"
import { APIS, setUpProviders } from "../support/providers.ts"
import { dice, pictureOf, playSession } from "../support/random-session.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { cases, seeds } from "../support/seeded.ts"
import { chatApi } from "../support/stand-in/chat.ts"
import { messagesApi } from "../support/stand-in/messages.ts"
import { responsesApi } from "../support/stand-in/responses.ts"
import { plantLog, SAMPLE_LOG } from "../support/stored-sessions.ts"
import { test } from "../support/test.ts"

const linesOf = (log: Buffer) => log.toString().trimEnd().split("\n")

const ADAPTERS = { messages, chat, responses }
const STAND_INS = { messages: messagesApi, chat: chatApi, responses: responsesApi }

/** Tandem knows these servers' ways by their hosts. Requests for them are only worded here, and never sent. */
const HOSTS = {
  gemini: "generativelanguage.googleapis.com",
  deepseek: "api.deepseek.com",
  groq: "api.groq.com",
  mistral: "api.mistral.ai",
  openrouter: "openrouter.ai",
}

const playedLog = async (box: Sandbox, editor, seed: number, apis) => {
  await editor.open({ cwd: box.cwd })
  await playSession(box, editor, seed, 8, apis)
  return fs.readFileSync(box.logOf(editor.sessionId))
}

/** The faults of the request that the next prompt would send to a provider, after a load of these records. */
const faultsAfter = ({ events, lost }, { api, provider: name, model, host = "127.0.0.1" }) => {
  const next = [
    ...(lost > 0 ? [{ _tag: "Recovered", lost }] : []),
    { _tag: "Prompted", prompt: [], from: "editor" },
    { _tag: "Told", blocks: [{ type: "text", text: "Go on." }], request: true },
  ]
  const { transcript } = [...events, ...next].reduce(advance, initialState)
  const { system = "", tools = [] } = transcript.prefix ?? {}
  const id = model.replace(`${name}/`, "")
  const history = messagesOf(transcript, (maker = "anthropic") => maker === name)
  const { body } = ADAPTERS[api](
    { model: id, effort: "default", system, tools, messages: history },
    knownQuirks({ provider: { api, name, baseUrl: `https://${host}` }, id }),
  )
  const standIn = STAND_INS[api]({ name: name === "anthropic" ? "" : name, secret: "", unreadable: [] })
  return [...standIn.faultsOf(JSON.parse(JSON.stringify(body)))]
}

const read = (lines: Array<string>) => {
  const reading = emptyReading()
  for (const line of lines) readRecord(reading, line)
  return reading
}

test("a record cut at any byte is one lost record, and never another event", () => {
  for (const line of linesOf(SAMPLE_LOG).map((text) => Buffer.from(text))) {
    const reading = read(Array.from({ length: line.length - 1 }, (_, at) => line.subarray(0, at + 1).toString()))
    expect(reading).toMatchObject({ events: [], lost: line.length - 1 })
  }
})

const expectValidHoweverDamaged = (logs: Array<Buffer>, target) => {
  const roll = dice(4)
  for (const [log, { events, lost }] of logs.map((bytes) => read(linesOf(bytes))).entries()) {
    expect(lost).toBe(0)
    for (let at = 0; at <= events.length; at++) {
      const damaged = {
        cutAfter: { events: events.slice(0, at), lost: 0 },
        cutInside: { events: events.slice(0, at), lost: 1 },
        oneLost: { events: events.toSpliced(at, 1), lost: 1 },
        manyLost: { events: events.filter(() => roll(4) > 0), lost: 9 },
      }
      for (const [how, reading] of Object.entries(damaged)) {
        expect(faultsAfter(reading, target), `${target.provider}, log ${log}, ${how} at ${at}`).toEqual([])
      }
    }
  }
}

test("a damaged log of several providers projects to a valid request for each of them, and for others", async ({
  box,
}) => {
  setUpProviders(box)
  const log = await playedLog(box, await box.editor(), 7, APIS)
  const others = Object.entries(HOSTS).map(([provider, host]) => ({ api: "chat", provider, model: "coder", host }))
  for (const target of [...APIS, ...others]) expectValidHoweverDamaged([log], target)
})

describe.each(APIS)("$api", (target) => {
  const { model } = target

  test("a log cut in or after any record, or with any records lost, projects to a valid request", async ({ box }) => {
    setUpProviders(box)
    const editor = await box.editor()
    const logs = [SAMPLE_LOG]
    for (const seed of seeds(1)) logs.push(await playedLog(box, editor, seed, [target]))
    expectValidHoweverDamaged(logs, target)
  })

  test("the command loads and continues a log that is cut or overwritten at random bytes", async ({ box }) => {
    setUpProviders(box, { model })
    const editor = await box.editor()
    const log = await playedLog(box, editor, 5, [target])
    const starts = [...log.keys()].filter((at) => at === 0 || log[at - 1] === 10)
    const roll = dice(6)
    box.model.script = []

    for (let run = 0; run < cases(14); run++) {
      const at = Math.min(starts[roll(starts.length)] + roll(30), log.length - 4)
      const damaged = run % 2 === 0 ? log.subarray(0, at) : Buffer.from(log).fill(0, at, at + 4)
      await editor.open({ cwd: box.cwd, sessionId: plantLog(box, damaged) })
      expect(await editor.prompt("Go on."), `run ${run}, byte ${at}`).toBe("end_turn")
      const cards = pictureOf(editor).thread.filter((item) => item.toolCallId)
      expect(cards.filter(({ status }) => status !== "completed" && status !== "failed")).toEqual([])
      await editor.send("session/close")
    }
  })

  test.for([{}, { session: { notices: {} }, _meta: { tandem: { echo: true } } }])(
    "a replay leaves the same picture as the live stream, for a client with %j",
    async (capabilities, { box }) => {
      setUpProviders(box, { prices: { [model]: { input: 1, output: 2, cacheRead: 3, cacheWrite: 4 } } })
      const [author, watcher] = [await box.editor(), await box.editor({ capabilities })]
      const later = await box.editor({ capabilities })

      for (let seed = 10; seed < 10 + cases(2); seed++) {
        const { sessionId } = await author.open({ cwd: box.cwd })
        watcher.answers["session/request_permission"] = () => ({ outcome: { outcome: "cancelled" } })
        await watcher.open({ cwd: box.cwd, sessionId })
        await playSession(box, author, seed, 5, [target])
        await watcher.send("session/close")
        await author.send("session/close")

        await later.open({ cwd: box.cwd, sessionId: plantLog(box, fs.readFileSync(box.logOf(sessionId))) })
        expect(pictureOf(watcher).thread.length).toBeGreaterThan(4)
        expect(pictureOf(later), `seed ${seed}`).toEqual(pictureOf(watcher))
      }
    },
  )
})
