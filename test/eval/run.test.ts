import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { describe, expect } from "vitest"
import { parseAgent } from "../../eval/agent.ts"
import { hasToolCall, promptOf, repeatedShare, tokensIn } from "../../eval/exchange.ts"
import { report } from "../../eval/report.ts"
import { runTask } from "../../eval/run.ts"
import { loadTasks } from "../../eval/task.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const KEY = "sk-the-real-key-of-the-endpoint"
const task = loadTasks().find(({ name }) => name.endsWith("create-file"))
const solution = readFileSync(`${task.folder}/solution/version.txt`, "utf8")

const run = (box, changes = {}, agent = "tandem") =>
  runTask(
    parseAgent(agent),
    task,
    {
      endpoint: { url: box.model.url, key: KEY },
      model: "stand-in",
      window: 200_000,
      maxRequests: 10,
      maxMs: 30_000,
      stopsAtFirstCall: false,
      signal: new AbortController().signal,
      ...changes,
    },
    box.path("out"),
  )

describe.skipIf(spawnSync("git", ["--version"]).status !== 0)("a run", () => {
  test("is counted at the endpoint, checked, and kept", async ({ box }) => {
    box.model.will(call("read", { path: "absent" }), call("write", { path: "version.txt", content: solution }), "Made.")
    const result = await run(box)
    expect(result).toMatchObject({ solved: true, ending: "end_turn", requests: 3, input: 300, output: 15 })
    expect(result).toMatchObject({ failedCalls: 1, questions: 1, uncounted: 0 })
    // The second and the third request each repeat nearly all of their text.
    expect(result.cacheable).toBeGreaterThan(180)
    expect(result.cacheable).toBeLessThan(200)
    expect(result.firstCallMs).toBeLessThan(result.ms)
    expect(box.read("out/transcript.md")).toMatch(/failed:\*\* Read absent[^]*Made\./)
    expect(box.read("out/changes.diff")).toContain(`+${solution.trim()}`)
    expect(report([result])).toContain("| Runs that solved their task | 1 of 1 |")
  })

  test("gives the key to the endpoint alone, and the agent a scratch home", async ({ box }) => {
    box.model.will("Nothing to do.")
    const result = await run(box, {}, `spy=env >&2; ${parseAgent("tandem").command}`)
    expect(result).toMatchObject({ agent: "spy", solved: false, firstCallMs: undefined })
    expect(box.model.headers[0]["x-api-key"]).toBe(KEY)
    expect(box.read("out/stderr.txt")).toMatch(/^HOME=.*eval-\w+\/home$/m)
    expect(box.read("out/stderr.txt") + box.read("out/requests.jsonl")).not.toContain(KEY)
  })

  test("stops at its limit of requests", async ({ box }) => {
    box.model.otherwise = call("glob", { pattern: "*" })
    expect(await run(box, { maxRequests: 3 })).toMatchObject({ ending: "request limit", requests: 3 })
    expect(box.model.requests).toHaveLength(3)
  })

  test("stops at its limit of time, even if the agent ignores signals", async ({ box }) => {
    const stuck = "stuck=trap '' TERM; while :; do sleep 1; done"
    expect(await run(box, { maxMs: 50 }, stuck)).toMatchObject({ ending: "time limit", solved: false })
  })

  test("can hold each reply to a length", async ({ box }) => {
    await run(box, { maxOutput: 20_000 })
    expect(box.model.requests.map((request) => request.max_tokens)).toEqual([20_000])
  })

  test("can stop at the first tool call", async ({ box }) => {
    box.model.will(call("bash", { command: "sleep 600" }))
    expect(await run(box, { stopsAtFirstCall: true })).toMatchObject({ ending: "first call", requests: 1 })
  })

  test("of an agent that does not start keeps its complaint", async ({ box }) => {
    expect((await run(box, {}, "no-such-agent --acp")).ending).toMatch(/^error/)
    expect(box.read("out/stderr.txt")).toContain("no-such-agent")
  })
})

test.for([
  [
    "Messages",
    [
      { message: { usage: { input_tokens: 2, cache_read_input_tokens: 8, output_tokens: 1 } } },
      { type: "content_block_start", content_block: { type: "tool_use" } },
      { usage: { output_tokens: 4 } },
    ],
  ],
  [
    "Chat Completions",
    [
      { choices: [{ delta: { content: "a", tool_calls: [] } }], usage: null },
      { choices: [{ delta: { tool_calls: [{ index: 0 }] } }] },
      { usage: { prompt_tokens: 10, completion_tokens: 4, prompt_tokens_details: { cached_tokens: 8 } } },
    ],
  ],
  [
    "Responses",
    [
      { response: { tools: [{ type: "function" }], usage: null } },
      { item: { type: "function_call" } },
      { response: { usage: { input_tokens: 10, output_tokens: 4, input_tokens_details: { cached_tokens: 8 } } } },
    ],
  ],
])("a reply of the %s API is counted like the others", ([, events]) => {
  expect(tokensIn(events)).toEqual({ input: 10, output: 4 })
  expect(events.map(hasToolCall)).toEqual([false, true, false])
})

test("a moved cache marker does not count as a changed prompt", () => {
  const marked = promptOf({ messages: [{ content: [{ type: "text", text: "Go.", cache_control: {} }] }] })
  expect(repeatedShare(promptOf({ messages: [{ content: "Go." }] }), [marked])).toBe(1)
})
