import { once } from "node:events"
import { expect } from "vitest"
import manifest from "../../package.json" with { type: "json" }
import { call } from "../support/model-server.ts"
import { death, pidIn, test } from "../support/test.ts"

test("-p puts the answer on stdout and progress on stderr, and reads piped stdin", async ({ box }) => {
  box.write("a.txt", "text")
  box.model.will({ text: "Looking.", ...call("read", { path: "a.txt" }) }, { text: ["It is ", "fine."] })
  const { code, out, err } = await box.finish(["-C", box.cwd, "-p", "Review"], {
    stdin: "the diff",
    env: { ANTHROPIC_LOG: "debug" },
  })

  expect([code, out]).toEqual([0, "Looking.\n\nIt is fine.\n"])
  expect(err).toMatch(/^> .*a\.txt$/m)
  expect(box.model.sent()).toContain("Review\\n\\nthe diff")
})

test("-p takes the whole prompt from stdin, and says so when it gives up on a silent one", async ({ box }) => {
  expect((await box.finish(["-p"], { stdin: "From a pipe" })).out).toBe("Done.\n")
  expect(box.model.sent()).toContain("From a pipe")

  const run = box.run(["-p", "Go."])
  expect(await run.ended).toBe(0)
  expect(run.err).toContain("stdin")
})

test("-p denies a call that needs a question, unless --yes is given", async ({ box }) => {
  for (const flags of [[], ["--yes"]]) {
    box.model.will(call("bash", { command: "touch ran" }), "Done.")
    expect((await box.finish(["-C", box.cwd, ...flags, "-p", "Go."])).code).toBe(0)
    expect(box.exists("ran")).toBe(flags.length > 0)
  }
})

test("--json prints each update as one line", async ({ box }) => {
  box.model.will(call("glob", { pattern: "*" }), "a\u2028b")
  const { out } = await box.finish(["-C", box.cwd, "--json", "-p", "Go."])
  const updates = out
    .trimEnd()
    .split(/[\n\u2028]/)
    .map((line) => JSON.parse(line))

  expect(updates).toContainEqual(expect.objectContaining({ sessionUpdate: "tool_call", kind: "search" }))
  expect(updates).toContainEqual(expect.objectContaining({ content: { type: "text", text: "a\u2028b" } }))
})

test("--continue sends the earlier turn to the chosen model, and prints only the new answer", async ({ box }) => {
  box.model.will("First.", "Second.")
  await box.finish(["-C", box.cwd, "-p", "One"])
  const { out } = await box.finish(["-C", box.cwd, "--continue", "--model", "my-model", "-p", "Two"])

  expect(out).toBe("Second.\n")
  expect(box.model.sent()).toContain("First.")
  expect(box.model.requests[1].model).toBe("my-model")
})

test("-p exits with 1 when the turn fails or stops early", async ({ box }) => {
  box.model.will(
    { error: { status: 404, type: "not_found_error", message: "No such model" } },
    { text: "No", stop: "refusal" },
  )
  expect(await box.finish(["-p", "Go."])).toMatchObject({
    code: 1,
    out: "",
    err: expect.stringContaining("No such model"),
  })
  expect(await box.finish(["-p", "Go."])).toMatchObject({ code: 1, err: expect.stringContaining("refusal") })
})

test("Ctrl-C stops the running command and exits with 130", async ({ box }) => {
  box.model.will(call("bash", { command: "sleep 600 & echo $! > pid; wait" }))
  const run = box.run(["-C", box.cwd, "--yes", "-p", "Go."])
  run.stdin.end()
  const pid = await pidIn(box, "pid")

  run.kill("SIGINT")
  expect(await run.ended).toBe(130)
  await death(pid)
})

test("-p stops its turn when its reader has gone", async ({ box }) => {
  const run = box.run(["-p", "Go."])
  run.stdin.end()
  const readerLeft = once(run.stdout, "data").then(() => once(run.stdout.destroy(), "close"))
  box.model.will({ text: ["one", () => readerLeft, "two"], breaks: "hang" })
  expect(await run.ended).toBe(1)
})

test("a command given wrongly exits with 2 and names the cause", async ({ box }) => {
  const cases = [
    [["--frobnicate"], "--frobnicate"],
    [["frobnicate"], "frobnicate"],
    [["-p"], "needs a prompt"],
    [["-p"], "not text", "\0\0\0\x01"],
    [["-p", "Go.", "--model"], "--model"],
    [["-p", "Go.", "--acp"], "--acp"],
    [["-p", "Go.", "-C", "absent"], "absent"],
    [["-p", "Go.", "--continue"], "no session"],
  ]
  for (const [args, cause, stdin] of cases)
    expect(await box.finish(args, { stdin })).toEqual({ code: 2, out: "", err: expect.stringContaining(cause) })
  expect(box.model.requests).toEqual([])
})

test("--version, --help and --self-test need no key and no valid settings, and leave nothing behind", async ({
  box,
}) => {
  box.settings("{ broken")
  const run = (flag) => box.finish([flag], { env: { ANTHROPIC_API_KEY: undefined } })

  expect(await run("--version")).toEqual({ code: 0, out: `${manifest.version}\n`, err: "" })
  expect(await run("--help")).toEqual({ code: 0, out: expect.stringContaining("--acp"), err: "" })
  expect(await run("--self-test")).toEqual({ code: 0, out: expect.stringContaining("passed"), err: "" })
  expect(box.exists(`${box.home}/.local`)).toBe(false)
})
