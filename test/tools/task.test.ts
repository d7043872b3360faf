import { expect } from "vitest"
import { MAX_TURN_REQUESTS } from "../../src/domain/limits.ts"
import { call } from "../support/model-server.ts"
import { death, pidIn, test } from "../support/test.ts"

const tasks = (...briefs: Array<string>) => ({
  calls: briefs.map((prompt) => ({ name: "task", input: { description: prompt, prompt } })),
})
const isChild = (request) => !request.tools.some(({ name }) => name === "task")
const briefOf = (request) => request.messages[0].content.at(-1).text

test("subagents run at once, ask the user, show progress, and return only their answers", async ({ box }) => {
  const editor = await box.editor()
  box.model.will(tasks("a", "b"))
  // Each waits for the other's file, so they can only finish together.
  const meet = (name: string) =>
    call("bash", { command: `touch ${name}; until [ -e a -a -e b ]; do sleep 0.02; done; echo NOISE` })
  box.model.otherwise = (request) =>
    !isChild(request)
      ? "Both done."
      : request.messages.length === 1
        ? meet(briefOf(request))
        : `Answer ${briefOf(request)}.`
  await editor.prompt("PARENT-WORDS")

  expect(box.model.results().map(({ text }) => text)).toEqual(["Answer a.", "Answer b."])
  expect(box.model.sent()).not.toContain("NOISE")
  expect(JSON.stringify(box.model.requests.filter(isChild))).not.toContain("PARENT-WORDS")
  expect([editor.questions().length, editor.text()]).toEqual([2, "Both done."])
  const [{ toolCallId }] = editor.cards()
  expect(JSON.stringify(editor.updates().filter((update) => update.toolCallId === toolCallId))).toContain("touch a")
})

test("a subagent keeps to the rules, cannot start another, and its failure is only a result", async ({ box }) => {
  box.settings({ permissions: { deny: ["bash(touch *)"] } })
  const editor = await box.editor({ args: ["--yes"] })
  box.model.will(tasks("outer"), tasks("inner"), call("bash", { command: "touch made" }), {
    error: { status: 404, message: "No such model" },
  })
  expect(await editor.prompt()).toBe("end_turn")

  expect(JSON.stringify(box.model.requests[3].messages)).toMatch(/no tool named task.*denies it/)
  expect([box.exists("made"), box.model.results()]).toEqual([
    false,
    [{ failed: true, text: expect.stringContaining("No such model") }],
  ])
})

test("cancel stops every subagent and its commands", async ({ box }) => {
  const editor = await box.editor({ args: ["--yes"] })
  box.model.will(tasks("a", "b"))
  box.model.otherwise = (request) =>
    isChild(request) ? call("bash", { command: `echo $$ > ${briefOf(request)}; sleep 600` }) : "Fine."
  const turn = editor.prompt()
  const pids = [await pidIn(box, "a"), await pidIn(box, "b")]
  await editor.cancel()

  expect(await turn).toBe("cancelled")
  await Promise.all(pids.map(death))
  expect(editor.cards().map(({ status }) => status)).toEqual(["failed", "failed", "failed", "failed"])
  expect(await editor.prompt()).toBe("end_turn")
})

test("subagents share their turn's limit on requests", async ({ box }) => {
  const editor = await box.editor()
  let requests = 0
  box.model.strict = false
  box.model.will(tasks("a", "b"))
  box.model.otherwise = () => call("nothing", { serial: requests++ })
  expect(await editor.prompt()).toBe("max_turn_requests")
  // The parent made one, and a sibling's may be under way when the limit is reached.
  expect([MAX_TURN_REQUESTS - 1, MAX_TURN_REQUESTS]).toContain(requests)
})

test.for([
  ["fails", [{ error: { status: 402, message: "Out of credit" } }], "Out of credit"],
  ["goes round in circles", Array(8).fill(call("read", { path: "missing" })), "stopped early"],
  ["is refused", [{ refusal: "No." }], "stopped early"],
] as const)("a subagent that %s hands back what it had found and changed", async ([, last, why], { box }) => {
  const editor = await box.editor({ args: ["--yes"] })
  const port = { text: "The cause is a tab.", ...call("write", { path: "ported.js", content: "x" }) }
  box.model.will(tasks("port"), port, call("bash", { command: "touch stamp" }), ...last)
  await editor.prompt()
  const text = expect.stringMatching(new RegExp(`${why}[^]*changed: \\S+ported.js[^]*touch stamp[^]*cause is a tab`))
  expect(box.model.results()).toEqual([{ failed: true, text }])
})

test("a subagent's answer is whole when the output limit cut it", async ({ box }) => {
  const editor = await box.editor()
  const look = { text: "Let me look.", ...call("glob", { pattern: "*" }) }
  box.model.will(tasks("a"), look, { text: "It is in par", stop: "max_tokens" }, "ser.ts.")
  await editor.prompt()
  expect(box.model.results()).toEqual([{ failed: false, text: "It is in parser.ts." }])
})
