import { expect } from "vitest"
import { MAX_ANSWER_PARTS, STOP_AT_REPEATS } from "../../src/domain/limits.ts"
import { bash, failure, play, read, success, write } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { call, type Reply } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const together = (...replies: Array<Reply>) => ({ calls: replies.flatMap(({ calls }) => calls) })
const times = (count: number, ...replies: Array<Reply>) => Array.from({ length: count }, () => replies).flat()

test("after a rejected change the reply's later changes are not run or asked about, and its reads are", async ({
  box,
}) => {
  box.write("notes", "NOTE")
  const editor = await box.editor()
  editor.answers["session/request_permission"] = select("reject")
  const task = call("task", { description: "more", prompt: "Change more." })
  const results = await play(box, editor, together(write("a", "x"), read("notes"), task, bash("touch b")))

  const skipped = failure("rejected an earlier change")
  expect(results).toEqual([failure("rejected this call"), success("NOTE"), skipped, skipped])
  expect(editor.questions()).toHaveLength(1)
})

test("a rejected read, or a change that only fails, stops nothing", async ({ box }) => {
  box.write("../outside", "x")
  const editor = await box.editor({ args: ["--mode", "acceptEdits"] })
  editor.answers["session/request_permission"] = select("reject")
  await play(box, editor, together(read("../outside"), write(".", "x"), write("a", "x")))
  expect(box.exists("a")).toBe(true)
})

test("an answer that the output limit cuts goes on as one message, up to a limit", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ text: "One, t", stop: "max_tokens" }, { text: "wo, th", stop: "max_tokens" }, "ree.")
  expect(await editor.prompt()).toBe("end_turn")
  expect(editor.text()).toBe("One, two, three.")
  expect(new Set(editor.updates("agent_message_chunk").map(({ messageId }) => messageId)).size).toBe(1)

  box.model.otherwise = { text: "More", stop: "max_tokens" }
  expect(await editor.prompt()).toBe("max_tokens")
  expect(box.model.requests).toHaveLength(3 + MAX_ANSWER_PARTS)
})

test.for([
  ["one call", [read("missing")]],
  ["two calls in turn", [read("missing"), bash("echo same")]],
  ["a call with a long result", [bash("seq 100000")]],
  ["asking after a job that does not exist", [call("job", { id: "7" })]],
] as const)("a model that repeats %s is told so, and then stopped", async ([, cycle], { box }) => {
  const editor = await box.editor({ args: ["--yes"] })
  box.model.will(...times(30, ...cycle))
  expect(await editor.prompt()).toBe("max_turn_requests")
  expect(box.model.requests.length).toBeLessThanOrEqual(STOP_AT_REPEATS * cycle.length + 1)
  expect(box.model.sent()).toContain("repeated the same call 3 times")
  expect(editor.text()).toContain("The model was stopped")
})

test("polling a job, a changing result, and the same check after each new edit are no loops", async ({ box }) => {
  const editor = await box.editor({ args: ["--yes"] })
  box.model.will(
    bash("sleep 600", { background: true }),
    ...times(10, call("job", { id: "1" })),
    ...times(10, bash("echo >> count; wc -l count")),
    ...Array.from({ length: 10 }, (_, n) => [write(`file-${n}`, "x"), bash("false")]).flat(),
  )
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.sent()).not.toContain("repeated the same call")
})
