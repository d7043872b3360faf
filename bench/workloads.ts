/** What every agent is asked to do. Tools are found by name in the agent's own request, so any agent will do. */
import { once } from "node:events"
import { rmSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { call } from "../test/support/model-server.ts"
import type { Sandbox } from "../test/support/sandbox.ts"
import type { Client } from "./client.ts"
import { median, timed } from "./measure.ts"

/** A reply that calls the agent's tool for `name` with one value, under whichever of `keys` that tool has. */
const use = (name: RegExp, keys: RegExp, value: string) => (request) => {
  const tool = request.tools.find((offered) => name.test(offered.name))
  const { properties, required = [] } = tool.input_schema
  const blank = (schema) =>
    JSON.stringify(schema).includes('"null"') ? null : schema.type === "boolean" ? false : "benchmark"
  const filler = Object.fromEntries(required.map((key) => [key, blank(properties[key])]))
  return call(tool.name, { ...filler, [Object.keys(properties).find((key) => keys.test(key))]: value })
}
export const read = (path: string) => use(/^read(_file)?$/i, /path$/i, path)
export const run = (command: string) => use(/^(bash|run_shell_command)$/i, /^command$/, command)

/** The gaps between the requests of one turn of `steps`. */
export const stepGaps = async (box: Sandbox, client: Client, steps: Array<ReturnType<typeof read>>) => {
  const arrivals = []
  const note = (request, { arrivedAt }) => request.tools?.length > 0 && arrivals.push(arrivedAt)
  box.model.on("request", note).script = [...steps]
  // A call that fails is quick, and would flatter its agent.
  const failures = []
  const check = (update) => update.status === "failed" && failures.push(update)
  await client.on("tool_call_update", check).prompt()
  client.off("tool_call_update", check)
  box.model.off("request", note)
  if (arrivals.length !== steps.length + 1) throw new Error(`${steps.length} steps took ${arrivals.length} requests.`)
  if (failures.length > 0) throw new Error(`A call failed: ${JSON.stringify(failures[0])}`)
  return arrivals.slice(1).map((at, index) => at - arrivals[index])
}

/** Each file is another, since some agents answer a repeated read from memory. */
export const readStep = async (box: Sandbox, client: Client, count = 9, lines = 100) => {
  const paths = Array.from({ length: count }, (_, n) => box.path(`file${n}.txt`))
  for (const path of paths) box.write(path, "A line of ordinary length, as in source code.\n".repeat(lines))
  return median(await stepGaps(box, client, paths.map(read)))
}

export const echoStep = async (box: Sandbox, client: Client, count = 9) =>
  median(
    await stepGaps(
      box,
      client,
      Array.from({ length: count }, (_, n) => run(`echo ${n}`)),
    ),
  )

/** From the model's request to the client having the last delta. */
export const deltas = async (box: Sandbox, client: Client, count: number) => {
  let [start, end] = [0, 0]
  const watch = ({ content }) => content.text?.includes("END") && (end ||= performance.now())
  box.model.script = [() => ((start = performance.now()), { text: [...Array(count - 1).fill("word "), "END"] })]
  await client.on("agent_message_chunk", watch).prompt()
  client.off("agent_message_chunk", watch)
  if (end === 0) throw new Error("The turn ended without its last delta.")
  return end - start
}

/** From `session/cancel` to the prompt's response. */
export const cancel = async (box: Sandbox, client: Client, settleMs = 100, tries = 3) => {
  rmSync(box.path("started"), { force: true })
  box.model.script = [run(`touch ${box.path("started")}; tail -f /dev/null`)]
  const turn = client.prompt()
  while (!box.exists("started")) {
    if (!(await Promise.race([turn, sleep(1)]))) continue
    // An agent's own background request can take the scripted reply.
    if (tries > 1) return cancel(box, client, settleMs, tries - 1)
    throw new Error("The turn ended without running its command.")
  }
  await sleep(settleMs)
  return timed(() => (client.cancel(), turn))
}

export const firstToken = async (box: Sandbox, client: Client) => {
  let bytes = 0
  const note = (request, arrival) => request.tools?.length > 0 && (bytes ||= arrival.bytes)
  box.model.on("request", note).script = ["FIRST"]
  const turn = client.prompt()
  while (!(await once(client, "agent_message_chunk"))[0].content.text?.includes("FIRST"));
  const at = performance.now()
  await turn
  box.model.off("request", note)
  return { at, bytes }
}
