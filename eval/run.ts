/** One agent on one task: in a scratch home and project, bounded in requests and time, with all that it did kept. */
import { spawnSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { messageOf } from "../src/domain/text.ts"
import { type Agent, type RunningAgent, startAgent } from "./agent.ts"
import { failedCallsIn, promptOf, repeatedShare, tokensIn } from "./exchange.ts"
import { type Exchange, type Meter, type Metering, startMeter } from "./meter.ts"
import { layOut, runCheck, type Task } from "./task.ts"
import { callsIn, transcriptOf } from "./transcript.ts"

export interface Conditions extends Metering {
  readonly model: string
  /** In tokens, for agents that must be told. */
  readonly window: number
  readonly maxMs: number
  readonly stopsAtFirstCall: boolean
  /** Ends the run in hand. */
  readonly signal: AbortSignal
}

interface Counts {
  readonly requests: number
  /** Requests that the endpoint accepted but gave no token counts for. */
  readonly uncounted: number
  readonly input: number
  readonly output: number
  /** Input tokens that repeat the start of an earlier request of the run. */
  readonly cacheable: number
  readonly failedCalls: number
  readonly questions: number
}

interface Turn {
  /** The agent's stop reason, or what ended the run before it had one. */
  readonly ending: string
  readonly ms: number
  /** From the prompt to the start of the model's first tool call. */
  readonly firstCallMs: number | undefined
}

export interface Result extends Counts, Turn {
  readonly agent: string
  readonly task: string
  readonly solved: boolean
}

const countsOf = (exchanges: ReadonlyArray<Exchange>, { updates, questions }: RunningAgent): Counts => {
  const prompts = exchanges.map(({ request }) => promptOf(request))
  const tokens = exchanges.map(({ reply }) => tokensIn(reply))
  const sum = (values: ReadonlyArray<number | undefined>): number =>
    Math.round(values.reduce((total: number, value) => total + (value ?? 0), 0))
  const speaksMessages = exchanges.some(({ path }) => path.includes("/messages"))
  return {
    requests: exchanges.length,
    uncounted: exchanges.filter(({ status }, at) => status < 400 && !tokens[at]).length,
    input: sum(tokens.map((used) => used?.input)),
    output: sum(tokens.map((used) => used?.output)),
    cacheable: sum(prompts.map((prompt, at) => repeatedShare(prompt, prompts.slice(0, at)) * (tokens[at]?.input ?? 0))),
    failedCalls: speaksMessages
      ? new Set(exchanges.flatMap(({ request }) => failedCallsIn(request))).size
      : [...callsIn(updates).values()].filter(({ status }) => status === "failed").length,
    questions: questions.length,
  }
}

const runTurn = async (agent: RunningAgent, meter: Meter, prompt: string, conditions: Conditions): Promise<Turn> => {
  const over = new AbortController()
  const { signal } = over
  let promptedAt = performance.now()
  let firstCallMs: number | undefined
  meter.events.once("call", () => (firstCallMs = performance.now() - promptedAt))
  const turn = agent.open().then((send) => {
    promptedAt = performance.now()
    return send(prompt)
  })
  const ending = await Promise.race([
    turn.catch((error: unknown) => `error: ${messageOf(error)}`),
    sleep(conditions.maxMs, "time limit", { signal }),
    once(meter.events, "limit", { signal }).then(() => "request limit"),
    once(conditions.signal, "abort", { signal }).then(() => "interrupted"),
    ...(conditions.stopsAtFirstCall ? [once(meter.events, "call", { signal }).then(() => "first call")] : []),
  ])
  over.abort()
  return { ending, firstCallMs, ms: performance.now() - promptedAt }
}

/** Agents read one or the other of these pairs. The window is for the scripts in `eval/agents`. */
const variablesFor = ({ url, key }: Meter, { model, window }: Conditions): NodeJS.ProcessEnv => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: key,
  ANTHROPIC_MODEL: model,
  OPENAI_BASE_URL: `${url}/v1`,
  OPENAI_API_KEY: key,
  OPENAI_MODEL: model,
  EVAL_WINDOW: String(window),
})

/** `folder` gets the run's transcript and records. */
export const runTask = async (agent: Agent, task: Task, conditions: Conditions, folder: string): Promise<Result> => {
  const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "eval-")))
  const [home, cwd, temporary] = [join(scratch, "home"), join(scratch, "project"), join(scratch, "tmp")]
  for (const made of [home, cwd, temporary, folder]) fs.mkdirSync(made, { recursive: true })
  const keep = (name: string, content: string): void => fs.writeFileSync(join(folder, name), content)
  const jsonLines = (values: ReadonlyArray<unknown>): string => values.map((one) => `${JSON.stringify(one)}\n`).join("")
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: temporary, LANG: "C.UTF-8" }

  const meter = await startMeter(conditions)
  try {
    layOut(task, cwd, env)
    const running = startAgent(agent, cwd, { ...env, ...variablesFor(meter, conditions) })
    const turn = await runTurn(running, meter, task.prompt, conditions)
    await running.stop()

    const changes = spawnSync("sh", ["-c", "git add --intent-to-add . && git diff HEAD"], {
      cwd,
      env,
      encoding: "utf8",
    })
    const { solved, output } = await runCheck(task, cwd, env)
    keep("transcript.md", transcriptOf(task.prompt, running.updates))
    keep("updates.jsonl", jsonLines(running.updates))
    keep("requests.jsonl", jsonLines(meter.exchanges))
    keep("changes.diff", changes.stdout)
    keep("check.txt", output)
    keep("stderr.txt", running.stderr())
    return { agent: agent.name, task: task.name, solved, ...turn, ...countsOf(meter.exchanges, running) }
  } finally {
    meter.close()
    fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 })
  }
}
