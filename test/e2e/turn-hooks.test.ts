import { chmodSync } from "node:fs"
import { expect } from "vitest"
import { MAX_STOP_BLOCKS } from "../../src/domain/limits.ts"
import { bash, write } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { hook, NOTE, noted, prints, withHooks } from "../support/hooks.ts"
import { call } from "../support/model-server.ts"
import { eventually, test } from "../support/test.ts"

const YES = { args: ["--yes"] }

test("a session's start, compaction and end each have their hooks, and what a start prints is for the model", async ({
  box,
}) => {
  withHooks(
    box,
    hook("SessionStart", `${NOTE}; echo On ticket 7.; echo A=1 >> "$CLAUDE_ENV_FILE"`),
    hook("PreCompact", NOTE),
    hook("SessionEnd", NOTE),
  )
  const editor = await box.editor()
  for (const prompt of ["One.", "Two.", "/compact names", "Three."]) await editor.prompt(prompt)
  expect(box.model.sent().match(/On ticket 7/g)).toHaveLength(1)
  expect(JSON.stringify(editor.cards())).toContain("CLAUDE_ENV_FILE is not supported")
  editor.agent.stdin.end()
  await editor.agent.ended
  await (await box.editor({ session: { sessionId: editor.sessionId } })).prompt()

  expect(noted(box)).toMatchObject([
    { source: "startup" },
    { hook_event_name: "PreCompact", trigger: "manual", custom_instructions: "names" },
    { source: "compact" },
    { hook_event_name: "SessionEnd" },
    { source: "resume" },
  ])
})

test("a prompt that a hook blocks never reaches the model, even by way of a compaction", async ({ box }) => {
  const context = prints({ hookSpecificOutput: { additionalContext: "It is Friday." } })
  withHooks(box, hook("UserPromptSubmit", `if grep -q hunter2; then echo A password. >&2; exit 2; fi; ${context}`))
  const editor = await box.editor(YES)
  expect(await editor.prompt("Use hunter2.")).toBe("end_turn")
  expect([box.model.requests.length, editor.text()]).toEqual([0, expect.stringContaining("A password.")])

  box.model.will(async () => {
    await editor.send("_session/steering", { prompt: [{ type: "text", text: "It is hunter2." }] })
    return bash("true")
  })
  for (const prompt of ["Log in.", "/compact", "Go on."]) await editor.prompt(prompt)
  expect(editor.text().match(/A password/g)).toHaveLength(2)
  expect(box.model.sent()).toContain("It is Friday.")
  expect(JSON.stringify([box.model.requests, box.model.summaries])).not.toContain("hunter2")
})

test("a Stop hook sends the model back until it is content, and what it changes is undone with the turn", async ({
  box,
}) => {
  withHooks(box, hook("Stop", `${NOTE}; touch by-hook; test -e fixed || { echo 2 tests fail >&2; exit 2; }`))
  const editor = await box.editor(YES)
  box.model.will("Finished.", write("fixed", ""), "Now finished.")
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.sent()).toContain("2 tests fail")
  expect(noted(box)).toMatchObject([
    { stop_hook_active: false, last_assistant_message: "Finished." },
    { stop_hook_active: true, last_assistant_message: "Now finished." },
  ])
  await editor.prompt("/undo")
  expect(box.exists("by-hook")).toBe(false)
})

test("a Stop hook cannot hold a turn for ever, and a subagent has its own", async ({ box }) => {
  withHooks(box, hook("Stop", "exit 2"), hook("SubagentStop", NOTE, { matcher: "general-purpose" }))
  const editor = await box.editor()
  box.model.will(call("task", { description: "look", prompt: "Look." }))
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.requests).toHaveLength(3 + MAX_STOP_BLOCKS)
  expect(editor.text()).toContain("still objects")
  expect(noted(box)).toMatchObject([{ hook_event_name: "SubagentStop" }])
})

test("a Notification hook hears of a question while it is open", async ({ box }) => {
  withHooks(box, hook("Notification", NOTE, { matcher: "permission_prompt" }))
  const editor = await box.editor()
  editor.answers["session/request_permission"] = () => eventually(() => noted(box)[0]).then(select("allow"))
  box.model.will(bash("make deploy"))
  await editor.prompt()
  expect(noted(box)).toMatchObject([{ message: expect.stringContaining("make deploy") }])
})

test("a Notification hook is told of the call that asks, among several that run at once", async ({ box }) => {
  withHooks(box, hook("Notification", NOTE, { matcher: "permission_prompt" }))
  const editor = await box.editor()
  editor.answers["session/request_permission"] = () => eventually(() => noted(box)[0]).then(select("reject"))
  const reads = ["../outside.txt", "inside.txt"].flatMap((path) => call("read", { path }).calls)
  box.model.will({ calls: reads })
  await editor.prompt()
  expect(noted(box)).toMatchObject([{ message: expect.stringContaining("outside.txt") }])
})

test.runIf(process.platform === "linux")("in auto without a sandbox, a hook asks first", async ({ box }) => {
  box.write("../bin/bwrap", "#!/bin/sh\nexit 1\n")
  chmodSync(box.path("../bin/bwrap"), 0o755)
  withHooks(box, hook("Stop", "touch ran"), hook("SessionEnd", "touch ran"))
  const editor = await box.editor({
    args: ["--mode", "auto"],
    env: { PATH: `${box.path("../bin")}:${process.env.PATH}` },
  })
  editor.answers["session/request_permission"] = select("reject")
  expect(await editor.prompt()).toBe("end_turn")
  editor.agent.stdin.end()
  await editor.agent.ended
  expect([editor.questions().map(({ toolCall }) => toolCall.title), box.exists("ran")]).toEqual([
    ["Stop hook: touch ran"],
    false,
  ])
})
