/** Each workload at two sizes, ten times apart. A ratio near 10 or below means that cost grows no faster than work. */
import * as fs from "node:fs"
import { dirname } from "node:path"
import type { Sandbox } from "../test/support/sandbox.ts"
import { startAgent, startSession } from "./client.ts"
import { bareNode, type Figures, inSandbox, median, medianOf, peakMemory, printTable, timed } from "./measure.ts"
import { cancel, deltas, read, run, stepGaps } from "./workloads.ts"

const sum = (values: Array<number>) => values.reduce((total, value) => total + value, 0)

/** Each step is another, since an agent stops a model that repeats itself. */
const reads = (box: Sandbox, count: number) =>
  Array.from({ length: count }, (_, n) => (box.write(`${n}.txt`, "text\n"), read(`${n}.txt`)))
const echoes = (count: number) => Array.from({ length: count }, (_, n) => run(`echo ${n}`))

const streaming = async (box: Sandbox, size: number): Promise<Figures> => {
  const agent = await startSession(box)
  return { "Deltas delivered (ms)": await medianOf(3, () => deltas(box, agent, size)) }
}

const steps = async (box: Sandbox, size: number): Promise<Figures> => {
  const agent = await startSession(box)
  await stepGaps(box, agent, [run("true")])
  const turn = async (calls) => (await agent.open(box.cwd), sum(await stepGaps(box, agent, calls)))
  return {
    "A turn of `read` steps (ms)": await turn(reads(box, size)),
    "A turn of `echo` steps (ms)": await turn(echoes(size)),
  }
}

const cancels = async (box: Sandbox, size: number): Promise<Figures> => {
  const agent = await startSession(box)
  const times = []
  while (times.length < size) times.push(await cancel(box, agent, 10))
  return { "Cancels, one after another (ms)": sum(times) }
}

const flood = async (box: Sandbox, megabytes: number): Promise<Figures> => {
  const agent = await startSession(box)
  await stepGaps(box, agent, [run("true")])
  const before = peakMemory(agent.process.pid)
  const [time] = await stepGaps(box, agent, [run(`yes | head -c ${megabytes}000000`)])
  return {
    "Megabytes of output from a command (ms)": time,
    "The same: added peak memory (MB)": peakMemory(agent.process.pid) - before,
  }
}

/** A real session of `messages` messages, each of about 2 KB. */
const longSession = async (box: Sandbox, messages: number) => {
  const agent = await startSession(box)
  box.model.otherwise = { text: Array(40).fill("Fifty characters of a reply, more or less, go here. ") }
  for (let n = 0; n < messages; n += 2) await agent.prompt("A question of some length. ".repeat(75))
  return agent
}

const history = async (box: Sandbox, messages: number): Promise<Figures> => {
  const agent = await longSession(box, messages)
  let body
  box.model.once("request", (request) => (body = request))
  const step = median(await stepGaps(box, agent, reads(box, 15)))
  // The gap also holds the stand-in's own parsing of the request before it.
  const json = await medianOf(15, () => timed(() => JSON.parse(Buffer.from(JSON.stringify(body)).toString())))
  await agent.stop()
  const load = await medianOf(3, async () => {
    const fresh = await startAgent(box)
    return timed(() => fresh.open(box.cwd, agent.sessionId)).finally(fresh.stop)
  })
  return {
    "Messages in the history: one step (ms)": step,
    "The same: only writing and parsing its JSON (ms)": json,
    "The same: `session/load` (ms)": load,
  }
}

const listing = async (box: Sandbox, sessions: number): Promise<Figures> => {
  const first = await longSession(box, 2)
  const log = fs.readFileSync(box.logOf(first.sessionId))
  for (let n = 1; n < sessions; n++) {
    const path = box.logOf(n.toString(16).padStart(16, "0") + first.sessionId.slice(16))
    fs.mkdirSync(dirname(path))
    fs.writeFileSync(path, log)
  }
  const list = await medianOf(5, async () => {
    const fresh = await startAgent(box)
    return timed(() => fresh.request("session/list")).finally(fresh.stop)
  })
  return {
    "Sessions: the first page of `session/list` (ms)": list,
    "The same, in bare Node start-ups": list / (await medianOf(5, () => bareNode(box))),
  }
}

export const WORKLOADS: Array<[(box: Sandbox, size: number) => Promise<Figures>, number]> = [
  [streaming, 5000],
  [steps, 10],
  [cancels, 5],
  [flood, 20],
  [history, 100],
  [listing, 1000],
]

export const scale = async () => {
  const rows = []
  for (const [workload, size] of WORKLOADS) {
    const [small, large] = [
      await inSandbox((box) => workload(box, size)),
      await inSandbox((box) => workload(box, size * 10)),
    ]
    for (const name of Object.keys(small))
      rows.push([name, size.toLocaleString("en"), small[name], large[name], large[name] / small[name]])
  }
  printTable("Ten times the work", [["", "N", "At N", "At 10 N", "Ratio"], ...rows])
}
