/** Tandem beside other agents, round by round, so that whatever the machine does it does to all of them. */
import { execSync } from "node:child_process"
import { setTimeout as sleep } from "node:timers/promises"
import { Sandbox } from "../test/support/sandbox.ts"
import { startAgent } from "./client.ts"
import { bareNode, figure, type Figures, median, printTable, treeMemory } from "./measure.ts"
import { cancel, deltas, echoStep, firstToken, readStep } from "./workloads.ts"

export interface PeerOptions {
  /** Each is NAME=COMMAND, which may start with variables. */
  peers: Array<string>
  /** A shell command, run once in each scratch home. */
  prepare: string | undefined
  rounds: number
}

/** Each row with its target: a share of the best peer's figure, or a size. */
const ROWS: Array<[string, number | string]> = [
  ["Spawn to `session/new` answered (ms)", 1 / 14],
  ["Spawn to first token (ms)", 1 / 10],
  ["Memory of the process tree after a turn, PSS (MB)", 1 / 3],
  ["Request to next request, around a `read` (ms)", 1 / 2],
  ["The same around `echo` (ms)", 2 / 3],
  ["5,000 deltas delivered (ms)", 1 / 4],
  ["Cancel of a running command (ms)", 2 / 3],
  ["First request (KB)", "9 KB"],
]

const PAUSE_MS = 200

const round = async (box: Sandbox, command: Array<string> | undefined, env: Record<string, string>) => {
  const start = performance.now()
  const agent = await startAgent(box, command, env)
  await agent.open(box.cwd)
  const opened = performance.now()
  const { at, bytes } = await firstToken(box, agent)
  const memory = treeMemory(agent.process.pid)
  const figures = []
  for (const workload of [readStep, echoStep, () => deltas(box, agent, 5000), cancel]) {
    // An agent may still be finishing one turn when it answers it.
    await sleep(PAUSE_MS)
    figures.push(await workload(box, agent))
  }
  await agent.stop()
  return [opened - start, at - start, memory, ...figures, bytes / 1000]
}

export const basics = async (box: Sandbox): Promise<Figures> => {
  // The first start of a build fills its compile cache.
  await round(box, undefined, {})
  const figures = await round(box, undefined, {})
  return Object.fromEntries(ROWS.map(([name], row) => [name, figures[row]]))
}

const parse = (peer: string) => {
  const [, name, line] = /^([^=]+)=(.*)$/.exec(peer) ?? []
  if (!line) throw new Error(`A peer is NAME=COMMAND, not ${peer}`)
  const words = line.trim().split(/\s+/)
  const first = words.findIndex((word) => !/^\w+=/.test(word))
  return {
    name,
    command: words.slice(first),
    env: Object.fromEntries(words.slice(0, first).map((word) => word.split(/=(.*)/, 2))),
  }
}

export const comparePeers = async ({ peers, prepare, rounds }: PeerOptions) => {
  const entrants = await Promise.all(
    [{ name: "Tandem", command: undefined, env: {} }, ...peers.map(parse)].map(async (entrant) => ({
      ...entrant,
      box: await Sandbox.create(),
      samples: [],
    })),
  )
  const bare = []
  try {
    for (const { box } of entrants) {
      box.model.strict = false
      if (prepare) execSync(prepare, { cwd: box.home, env: box.env, stdio: "inherit" })
    }
    // The first round only warms the caches.
    for (let n = 0; n <= rounds; n++) {
      for (const { name, box, command, env, samples } of entrants) {
        bare.push(await bareNode(box))
        samples[n] = await round(box, command, env).catch((cause) =>
          Promise.reject(new Error(`${name} failed`, { cause })),
        )
      }
    }
  } finally {
    await Promise.all(entrants.map(({ box }) => box.dispose()))
  }

  const rows = ROWS.map(([name, target], row) => {
    const [ours, ...theirs] = entrants.map(({ samples }) => median(samples.slice(1).map((sample) => sample[row])))
    const versus =
      theirs.length === 0
        ? []
        : [figure(ours / Math.min(...theirs)), typeof target === "number" ? figure(target) : target]
    return { ours, cells: [name, ours, ...theirs, ...versus] }
  })
  printTable(`Medians of ${rounds} rounds`, [
    ["", ...entrants.map(({ name }) => name), ...(peers.length > 0 ? ["Tandem ÷ best peer", "Target"] : [])],
    ...rows.map(({ cells }) => cells),
  ])
  console.log(
    `\nBare Node starts in ${figure(median(bare))} ms; \`session/new\` takes ${figure(rows[0].ours / median(bare))} times that.`,
  )
}
