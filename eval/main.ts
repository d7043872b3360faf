/** `npm run eval`. `docs/evaluation.md` has the method. */
import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { parseArgs } from "node:util"
import { messageOf } from "../src/domain/text.ts"
import { parseAgent } from "./agent.ts"
import { progressLine, report } from "./report.ts"
import { type Conditions, type Result, runTask } from "./run.ts"
import { loadTasks } from "./task.ts"

const USAGE = `Usage: [EVAL_API_KEY=KEY] npm run eval -- --endpoint URL --model ID [OPTION...]

  --endpoint URL      The model's API, such as https://api.anthropic.com
  --model ID          The model
  --agent AGENT       tandem, pi-acp, claude-agent-acp, or [NAME=]COMMAND; repeat it to compare (tandem)
  --task WORD         Only the tasks with WORD in their name; may be repeated
  --runs N            How often to run each task (1)
  --window TOKENS     The model's window, for agents that must be told (200000)
  --max-requests N    The limit of model requests in a run (30)
  --max-seconds N     The limit of time for a run (600)
  --max-output N      The limit of tokens in one reply (the agent's own)
  --first-call        End each run at its first tool call
  --out DIR           A new folder for the transcripts and results (eval/results/TIME)

Every command that the model gives is allowed, and runs with your rights. Use a container or a spare machine.`

const OPTIONS = {
  endpoint: { type: "string" },
  model: { type: "string" },
  agent: { type: "string", multiple: true },
  task: { type: "string", multiple: true },
  runs: { type: "string", default: "1" },
  window: { type: "string", default: "200000" },
  "max-requests": { type: "string", default: "30" },
  "max-seconds": { type: "string", default: "600" },
  "max-output": { type: "string" },
  "first-call": { type: "boolean", default: false },
  out: { type: "string", default: `eval/results/${new Date().toISOString().slice(0, 19).replaceAll(":", "-")}` },
  help: { type: "boolean" },
} as const

const evaluate = async (): Promise<void> => {
  const { values: flags } = parseArgs({ options: OPTIONS })
  const { endpoint, model, task: words = [""] } = flags
  if (flags.help) return console.log(USAGE)
  if (!endpoint || !model) throw new Error(`--endpoint and --model are needed.\n\n${USAGE}`)
  if (!/^https?:\/\//.test(endpoint)) throw new Error("--endpoint must start with http:// or https://.")
  const positive = (name: "runs" | "window" | "max-requests" | "max-seconds" | "max-output"): number => {
    if (!/^[1-9]\d*$/.test(flags[name] ?? "")) throw new Error(`--${name} must be a whole number above 0.`)
    return Number(flags[name])
  }

  const agents = (flags.agent ?? ["tandem"]).map(parseAgent)
  if (new Set(agents.map(({ name }) => name)).size < agents.length)
    throw new Error("Two agents have one name. Give each as NAME=COMMAND.")
  const tasks = loadTasks().filter(({ name }) => words.some((word) => name.includes(word)))
  if (tasks.length === 0) throw new Error(`No task in eval/tasks has ${words.join(" or ")} in its name.`)
  const missing = ["git", "bash", "python3"].filter((program) => spawnSync(program, ["--version"]).status !== 0)
  if (missing.length > 0) throw new Error(`The tasks need ${missing.join(" and ")} on PATH.`)
  const interruption = new AbortController()
  const conditions: Conditions = {
    endpoint: { url: endpoint.replace(/(\/v1)?\/*$/, ""), key: process.env.EVAL_API_KEY },
    model,
    window: positive("window"),
    maxRequests: positive("max-requests"),
    maxMs: positive("max-seconds") * 1000,
    maxOutput: flags["max-output"] === undefined ? undefined : positive("max-output"),
    stopsAtFirstCall: flags["first-call"],
    signal: interruption.signal,
  }
  // One agent's runs follow each other, so that a local server's cache is as warm for one agent as for another.
  const runs = agents.flatMap((agent) =>
    Array.from({ length: positive("runs") }, (_, run) => tasks.map((task) => ({ agent, task, run: run + 1 }))).flat(),
  )
  const out = resolve(flags.out)
  if (existsSync(join(out, "results.json"))) throw new Error(`${out} holds results already. Choose another --out.`)
  mkdirSync(out, { recursive: true })

  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => interruption.abort())
  const results: Array<Result> = []
  for (const { agent, task, run } of runs) {
    const result = await runTask(agent, task, conditions, join(out, agent.name, `${task.name}.${run}`))
    if (interruption.signal.aborted) break
    results.push(result)
    console.error(progressLine(result))
    writeFileSync(join(out, "results.json"), `${JSON.stringify({ model, results }, undefined, 2)}\n`)
    writeFileSync(join(out, "report.md"), report(results))
    // Nothing can be learnt of an agent that does not start.
    if (result.requests === 0) throw new Error(`${agent.name} sent no request. See stderr.txt under ${out}.`)
  }
  console.log(`\n${report(results)}\nThe transcripts are in ${out}.`)
  if (interruption.signal.aborted) process.exitCode = 130
}

await evaluate().catch((error: unknown) => {
  console.error(`eval: ${messageOf(error)}`)
  process.exitCode = 1
})
