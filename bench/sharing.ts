/** What a relay adds to a chunk, and one gateway under many sessions. */
import { setTimeout as sleep } from "node:timers/promises"
import { BEARER, startGateway } from "../test/support/gateway.ts"
import { call } from "../test/support/model-server.ts"
import type { Sandbox } from "../test/support/sandbox.ts"
import { dialGateway, startSession } from "./client.ts"
import { childrenOf, descriptors, type Figures, inSandbox, median, peakMemory, printTable, timed } from "./measure.ts"

const CHUNKS = 500
/** Longer than the agent keeps an idle connection to the model, or its watcher of children. */
const SETTLE_MS = 6500

const relayDelay = async (box: Sandbox) => {
  const holder = await startSession(box)
  const relay = await startSession(box, holder.sessionId)
  const [direct, relayed] = [holder, relay].map((client) => {
    const arrivals = []
    client.on("agent_message_chunk", () => arrivals.push(performance.now()))
    return arrivals
  })
  box.model.will({ text: Array(CHUNKS).fill(() => sleep(3, "word ")) })
  await relay.prompt()
  return median(relayed.map((at, index) => at - direct[index]))
}

const crowd = async (box: Sandbox, sessions: number) => {
  const { origin, process: gateway } = await startGateway(box, ["--yes"])
  const words = Array.from({ length: CHUNKS }, (_, n) => `${n} `)
  const paced = words.map((word) => () => sleep(10, word))
  box.model.otherwise = (request) =>
    request.messages.length === 1 ? call("bash", { command: "true" }) : { text: paced }
  const join = async (sessionId?: string) => {
    const client = Object.assign(await dialGateway(origin, BEARER), { heard: "" })
    await client.on("agent_message_chunk", ({ content }) => (client.heard += content.text)).open(box.cwd, sessionId)
    return client
  }
  const stream = async (count: number) => {
    const groups = []
    while (groups.length < count) {
      const prompter = await join()
      groups.push([prompter, await join(prompter.sessionId), await join(prompter.sessionId)])
    }
    const time = await timed(() => Promise.all(groups.map(([prompter]) => prompter.prompt())))
    // An answer comes only once its client has been sent all that went before.
    await Promise.all(
      groups.flat().map((client) => client.request("session/resume", { sessionId: client.sessionId, cwd: box.cwd })),
    )
    for (const client of groups.flat()) client.socket.close()
    await sleep(SETTLE_MS)
    const whole = groups.flat().filter(({ heard }) => heard === words.join("")).length
    return { time, whole, open: descriptors(gateway.pid), children: childrenOf(gateway.pid).length }
  }
  const [before, after] = [await stream(1), await stream(sessions)]
  return { before, after, memory: peakMemory(gateway.pid) }
}

const crowdColumn = async (sessions: number) => {
  const { before, after, memory } = await inSandbox((box) => crowd(box, sessions))
  return [
    `${after.whole} of ${sessions * 3}`,
    after.time / 1000,
    memory,
    `${before.open} → ${after.open}`,
    `${before.children} → ${after.children}`,
  ]
}

export const shared = async (box: Sandbox): Promise<Figures> => {
  const delay = await relayDelay(box)
  const { after, memory } = await crowd(box, 200)
  return {
    "A relay's delay (ms)": delay,
    "200 sessions in a gateway: time for all turns (ms)": after.time,
    "The same: peak memory (MB)": memory,
  }
}

export const sharing = async () => {
  const columns = [await crowdColumn(20), await crowdColumn(200)]
  const names = [
    "Clients that got every update in order",
    "Time for all turns (s)",
    "Peak memory, RSS (MB)",
    "Descriptors, before → after",
    "Children, before → after",
  ]
  printTable(
    `One gateway: each session has a prompter and two watchers, runs a command, and streams ${CHUNKS} deltas 10 ms apart`,
    [["", "20 sessions", "200 sessions"], ...names.map((name, row) => [name, ...columns.map((column) => column[row])])],
  )
  console.log(`\nA relay adds ${(await inSandbox(relayDelay)).toFixed(2)} ms to a chunk at the median.`)
}
