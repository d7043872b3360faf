import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { logText, plantLog } from "../support/stored-sessions.ts"
import { eventually, test } from "../support/test.ts"

const looks = (times: number) => Array.from({ length: times }, (_, at) => call("glob", { pattern: `${at}*` }))

test.for(["- fix the title\n- add a test", "--force does nothing", "-1"])(
  "-p takes the prompt %j",
  async (prompt, { box }) => {
    expect((await box.finish(["-p", prompt, "--model", "my-model"])).code).toBe(0)
    expect(box.model.requests[0].model).toBe("my-model")
    expect(box.model.requests[0].messages.at(-1).content.at(-1).text).toBe(prompt)
  },
)

test.for([
  [["-p", "--modle", "x", "Go."], "--modle"],
  [["docter"], "Did you mean tandem doctor?"],
  [["resume", "abc"], "Did you mean tandem --resume?"],
  [["-p", "Go.", "--max-steps", "1.5"], "--max-steps"],
  [["-p", "Go.", "--max-cost", "lots"], "--max-cost"],
  [["-p", "Go.", "--resume", "abc"], "No session has an id"],
] as const)("tandem %j is an error, and no prompt", async ([args, cause], { box }) => {
  expect(await box.finish([...args])).toEqual({ code: 2, out: "", err: expect.stringContaining(cause) })
  expect(box.model.requests).toEqual([])
})

test("-p waits for a shell's pipe that is slow to start", async ({ box }) => {
  const run = box.spawn("sh", ["-c", 'cat | "$@" -p Why?', "sh", process.execPath, box.command])
  await eventually(() => run.err.includes("waiting"))
  run.stdin.end("SLOW-LINE")
  expect(await run.ended).toBe(0)
  expect(box.model.sent()).toContain("SLOW-LINE")
})

test("--max-steps counts subagents that run at once, and says once why the turn ended", async ({ box }) => {
  const tasks = ["a", "b", "c", "d"].map((prompt) => ({ name: "task", input: { description: prompt, prompt } }))
  box.model.will({ calls: tasks }, ...looks(9))
  const { code, err } = await box.finish(["-C", box.cwd, "-p", "--max-steps", "3", "Go."])
  expect([code, box.model.requests.length, err.match(/--max-steps/g)?.length]).toEqual([1, 3, 1])
})

test("a turn that needs no more than its steps ends well", async ({ box }) => {
  box.model.will(...looks(1), "Done.")
  expect((await box.finish(["-C", box.cwd, "-p", "--max-steps", "2", "Go."])).code).toBe(0)
})

test("--max-cost counts this turn alone, also in a session that an editor holds", async ({ box }) => {
  box.settings({ model: "priced", prices: { priced: { input: 1000, output: 0, cacheRead: 0, cacheWrite: 0 } } })
  box.model.will({ text: "Dear.", inputTokens: 9000 }, ...looks(9).map((reply) => ({ ...reply, inputTokens: 1000 })))
  await (await box.editor()).prompt()
  const { code, err } = await box.finish(["-C", box.cwd, "-c", "-p", "--max-cost", "2.5", "Go."])
  expect([code, box.model.requests.length, err]).toEqual([1, 4, expect.stringContaining("it has cost $3.")])
})

test("--max-cost sends nothing to a model with no known price", async ({ box }) => {
  const { code, err } = await box.finish(["-p", "--model", "my-model", "--max-cost", "1", "Go."])
  expect([code, box.model.requests, err]).toEqual([1, [], expect.stringContaining("price of my-model is not known")])
})

test("sessions finds words that were said, and --resume goes on from any folder", async ({ box }) => {
  box.write("a.txt", "quince")
  box.model.will(call("read", { path: "a.txt" }), {
    text: [`${"Filler. ".repeat(2000)}The ÉCL`, "AIR (c++) is stale."],
  })
  await box.finish(["-C", box.cwd, "-p", "Bakery stock"])
  await box.finish(["-p", "Bakery hours"])
  const found = async (...words) => (await box.finish(["sessions", ...words])).out

  const line = await found("bakery", "éclair", "(c++)")
  expect(line).toMatch(/^\w+ .*Bakery stock .*ÉCLAIR.*\n$/)
  expect([await found("quince"), await found("hours", "éclair")]).toEqual(["", ""])

  expect((await box.finish(["-p", "--resume", line.slice(0, 8), "More"])).code).toBe(0)
  expect(box.model.sent()).toContain("Bakery stock")
})

test("a search comes in pages, and a prefix that several ids share is refused", async ({ box }) => {
  for (let at = 0; at < 120; at++) {
    const prompt = [{ type: "text", text: at % 2 ? "odd" : "even" }]
    const start = [
      { _tag: "Opened", format: 2, cwd: box.cwd },
      { _tag: "Titled", title: "A title" },
    ]
    plantLog(box, logText(...start, { _tag: "Prompted", prompt, from: "x" }))
  }
  const { out } = await box.finish(["sessions", "--json", "odd"])
  expect(
    new Set(
      out
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).sessionId),
    ).size,
  ).toBe(60)
  expect((await box.finish(["-p", "Go.", "-r", "0"])).err).toContain("Over 50 sessions have an id")
})
