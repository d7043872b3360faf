/** A thousand turns in one session, two in five of them cancelled, to show what stays behind. */
import { once } from "node:events"
import { statSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import type { Sandbox } from "../test/support/sandbox.ts"
import { type Agent, startAgent } from "./client.ts"
import { childrenOf, descriptors, type Figures, inSandbox, printTable, treeMemory } from "./measure.ts"
import { cancel, read, run, stepGaps } from "./workloads.ts"

const CHECKPOINTS = [100, 250, 500, 750, 1000]
const SETTLE_MS = 1500

/** Loaded into the agent: on a signal it collects garbage, and says what is still alive. */
const PROBE = `process.on("SIGUSR2", () => {
  gc()
  gc()
  const young = require("node:v8").getHeapSpaceStatistics().find((space) => space.space_name === "new_space")
  console.error("heap", process.memoryUsage().heapUsed, young.physical_space_size)
})`

const cancelStream = async (box: Sandbox, agent: Agent) => {
  box.model.script = [{ text: "Half", breaks: "hang" }]
  await Promise.all([agent.prompt(), once(agent, "agent_message_chunk").then(() => agent.cancel())])
}

const TURNS: Array<(box: Sandbox, agent: Agent) => Promise<unknown>> = [
  (box, agent) => stepGaps(box, agent, [read("a.txt")]),
  cancelStream,
  (box, agent) => stepGaps(box, agent, [run("echo text")]),
  (box, agent) => cancel(box, agent, 0),
  (_, agent) => agent.prompt(),
]

const checkpoints = async (box: Sandbox) => {
  box.write("a.txt", "text\n")
  box.write(`${box.home}/probe.cjs`, PROBE)
  const agent = await startAgent(box, [
    process.execPath,
    "--expose-gc",
    "--require",
    `${box.home}/probe.cjs`,
    box.command,
    "--acp",
  ])
  const { pid, stderr } = agent.process
  await agent.open(box.cwd)
  const rows = []
  for (let turn = 1; turn <= CHECKPOINTS.at(-1); turn++) {
    await TURNS[turn % TURNS.length](box, agent)
    if (!CHECKPOINTS.includes(turn)) continue
    await agent.prompt()
    await sleep(SETTLE_MS)
    agent.process.kill("SIGUSR2")
    const [heap, young] = /heap (\d+) (\d+)/
      .exec(String(await once(stderr, "data")))
      .slice(1)
      .map(Number)
    rows.push([
      turn,
      statSync(box.logOf(agent.sessionId)).size / 2 ** 20,
      heap / 2 ** 20,
      young / 2 ** 20,
      treeMemory(pid),
      descriptors(pid),
      childrenOf(pid).length,
    ])
  }
  return rows
}

const HEAD = [
  "Turns",
  "Log (MB)",
  "Live heap (MB)",
  "V8's young generation (MB)",
  "PSS (MB)",
  "Descriptors",
  "Children",
]

export const soaked = async (box: Sandbox): Promise<Figures> => {
  const last = (await checkpoints(box)).at(-1)
  return Object.fromEntries(HEAD.map((name, column) => [`After the soak: ${name}`, last[column]]).slice(1, -1))
}

export const soak = async () => printTable("Soak", [HEAD, ...(await inSandbox(checkpoints))])
