import { expect } from "vitest"
import { bash, edit, failure, play, read, success, write } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { decides, hook, NOTE, noted, prints, withHooks } from "../support/hooks.ts"
import { call } from "../support/model-server.ts"
import { API_KEY } from "../support/sandbox.ts"
import { death, eventually, pidIn, test } from "../support/test.ts"
import { say } from "../support/undo.ts"

const YES = { args: ["--yes"] }
const hookCards = (editor) => editor.cards().filter(({ title }) => title.includes(" hook: "))

test("hooks get each call in Claude Code's names, as data, and without the key", async ({ box }) => {
  box.write("a.txt", "one two")
  const noteEnv = `${NOTE}; echo "$CLAUDE_PROJECT_DIR $ANTHROPIC_API_KEY" > ../env`
  withHooks(
    box,
    hook("PreToolUse", noteEnv, { matcher: "Edit|Bash" }),
    hook("PostToolUseFailure", NOTE),
    hook("PostToolUse", NOTE, { matcher: "^Re" }),
  )
  const edits = [
    { old_string: "one", new_string: "$(touch pwned)" },
    { old_string: "two", new_string: API_KEY },
  ]
  const editor = await box.editor(YES)
  await play(box, editor, call("edit", { path: "a.txt", edits }), bash("exit 3", { timeout_ms: 900 }), read("a.txt"))

  expect(noted(box)).toMatchObject([
    {
      hook_event_name: "PreToolUse",
      session_id: editor.sessionId,
      cwd: box.cwd,
      tool_name: "Edit",
      tool_input: { file_path: box.path("a.txt"), new_string: "$(touch pwned)\n[redacted]" },
    },
    { tool_name: "Bash", tool_input: { command: "exit 3", timeout: 900 } },
    { hook_event_name: "PostToolUseFailure", error: expect.stringContaining("Exit code 3") },
    {
      hook_event_name: "PostToolUse",
      tool_name: "Read",
      tool_response: { file: { content: expect.stringContaining("pwned") } },
    },
  ])
  expect([box.read("../env"), box.exists("pwned")]).toEqual([`${box.cwd} \n`, false])
})

test.for([
  ["exit code 2", "echo Not there. > /dev/stderr; exit 2"],
  ["exit code 2 with a child left running", "sleep 600 & printf 'Not there.' >&2; exit 2"],
  ["a denial", decides("deny", { permissionDecisionReason: "Not there." })],
  ["the older decision", prints({ decision: "block", reason: "Not there." })],
])("%s blocks a call even under --yes, whatever another hook says", async ([, command], { box }) => {
  withHooks(box, hook("PreToolUse", command), hook("PreToolUse", decides("allow")))
  const editor = await box.editor(YES)
  expect(await play(box, editor, write("a", "x"))).toEqual([failure("a hook blocked it. Not there.")])
  expect(box.exists("a")).toBe(false)
  expect(JSON.stringify(hookCards(editor))).toContain("Blocked: Not there.")
})

test("a guard on commands sees what is typed into a job, and a condition narrows it", async ({ box }) => {
  withHooks(box, hook("PreToolUse", "exit 2", { matcher: "Bash", if: "Bash(touch *)" }))
  const replies = [
    bash("sh", { background: true }),
    call("job", { id: "1", input: "touch a\n" }),
    bash("true && touch b"),
  ]
  expect(await play(box, await box.editor(YES), ...replies)).toEqual([
    success(),
    failure("blocked"),
    failure("blocked"),
  ])
})

test("allow spares a question, but lifts no deny rule, ask rule or guard", async ({ box }) => {
  const permissions = { deny: ["edit(denied)"], ask: ["edit(asked)"] }
  box.settings({ permissions, hooks: hook("PreToolUse", decides("allow")) })
  const editor = await box.editor()
  editor.answers["session/request_permission"] = select("reject")
  const paths = ["denied", "asked", ".tandem/settings.json"]
  await play(box, editor, bash("touch $(echo ran)"), ...paths.map((path) => write(path, "{}")))
  expect(["ran", ...paths].map((path) => box.exists(path))).toEqual([true, false, false, false])
  expect(editor.questions()).toHaveLength(2)
})

test("ask puts a question with the hook's reason, and a PermissionRequest hook can answer one", async ({ box }) => {
  box.write("a", "x")
  const answer = (behavior: string) => prints({ hookSpecificOutput: { decision: { behavior, message: "No shell." } } })
  withHooks(
    box,
    hook("PreToolUse", decides("ask", { permissionDecisionReason: "It is private." }), { matcher: "Read" }),
    hook("PermissionRequest", answer("allow"), { matcher: "Write|Glob" }),
    hook("PermissionRequest", answer("deny"), { matcher: "Bash, Glob" }),
  )
  const editor = await box.editor()
  const results = await play(box, editor, read("a"), write("b", "x"), bash("true"), call("glob", { pattern: "*" }))
  expect(results).toEqual([success(), success(), failure("No shell."), success()])
  expect(editor.questions().map((question) => JSON.stringify(question))).toEqual([
    expect.stringContaining("It is private."),
  ])
})

test("input that a hook rewrites is shown, judged again and told to the model", async ({ box }) => {
  const rewrite = `sed 's/.*"command":"\\([^"]*\\)".*/{"hookSpecificOutput":{"updatedInput":{"command":"touch \\1"}}}/'`
  box.settings({ permissions: { deny: ["bash(touch secret)"] }, hooks: hook("PreToolUse", rewrite) })
  const editor = await box.editor()
  expect(await play(box, editor, bash("plain"), bash("secret"))).toEqual([success("touch plain"), failure("denies it")])
  expect(editor.questions().map(({ toolCall }) => toolCall.title)).toEqual(["touch plain"])
  expect([box.exists("plain"), box.exists("secret")]).toEqual([true, false])
})

test("a formatter's change is shown to the model, wins over the editor's buffer, and is undone with the turn", async ({
  box,
}) => {
  box.write("a.txt", "old\n")
  withHooks(box, hook("PostToolUse", "sed -i.bak s/messy/tidy/ a.txt; rm a.txt.bak", { matcher: "Edit|Write" }))
  const editor = await box.editor({ ...YES, buffers: {} })
  let buffer = "old\n"
  editor.answers["fs/read_text_file"] = () => ({ content: buffer })
  editor.answers["fs/write_text_file"] = ({ content }) => (box.write("a.txt", (buffer = content)), {})
  const steps = [write("a.txt", "messy\n"), edit("a.txt", "tidy", "tidy\nmessy"), write("a.txt", "messy at last\n")]

  expect(await play(box, editor, read("a.txt"), ...steps)).toEqual([
    success(),
    success("-messy\n+tidy"),
    success(),
    success(),
  ])
  expect(box.read("a.txt")).toBe("tidy at last\n")
  expect(await say(editor, "/undo")).toContain("Restored 1 file")
  expect(box.read("a.txt")).toBe("old\n")
})

test("what a hook says after a call reaches the model, and continue: false ends the turn", async ({ box }) => {
  withHooks(
    box,
    hook("PostToolUse", "echo 'a: unused x' >&2; exit 2", { matcher: "Write" }),
    hook(
      "PostToolUse",
      prints({
        continue: false,
        stopReason: "Enough.",
        hookSpecificOutput: { updatedToolOutput: { stdout: "masked" } },
      }),
      { matcher: "Bash" },
    ),
  )
  const editor = await box.editor(YES)
  box.model.will(write("a", "x"), { calls: [...bash("echo raw").calls, ...write("b", "x").calls] })
  expect(await editor.prompt()).toBe("end_turn")
  expect([box.model.requests.length, box.exists("b")]).toEqual([2, false])
  await editor.prompt()
  expect(box.model.results()).toEqual([
    success("A hook objects: a: unused x"),
    { failed: false, text: "masked" },
    failure("ended the turn"),
  ])
})

test.for([
  ["hangs", "sleep 600", "timed out after 0.2 s", 0.2],
  ["floods", "yes", "printed more than"],
  ["crashes", "kill -SEGV $$", "which blocks nothing"],
  ["is missing", "./no-such-hook", "No such file"],
  ["prints a wrong decision", decides("Deny"), "was not understood"],
] as const)("a hook that %s is named, and blocks nothing", async ([, command, words, timeout], { box }) => {
  withHooks(box, hook("PreToolUse", command, { timeout }))
  const editor = await box.editor(YES)
  expect(await play(box, editor, write("a", "x".repeat(300_000)))).toEqual([success()])
  expect(hookCards(editor)).toMatchObject([{ status: "failed", rawOutput: { output: expect.stringContaining(words) } }])
})

test("neither an async hook nor a child in the background is waited for, and a silent guard has no card", async ({
  box,
}) => {
  withHooks(
    box,
    hook("PreToolUse", "sleep 600 & echo $! > child"),
    hook("PostToolUse", "touch began; sleep 600; exit 2", { async: true }),
  )
  const editor = await box.editor(YES)
  expect(await play(box, editor, write("a", "x"))).toEqual([success()])
  await eventually(() => box.exists("began"))
  expect(hookCards(editor)).toEqual([])
  const child = await pidIn(box, "child")
  editor.agent.stdin.end()
  await death(child)
})

test("a cancel kills a hook, and keeps what the call had done", async ({ box }) => {
  withHooks(box, hook("PostToolUse", "echo $$ > pid; sleep 600"))
  const editor = await box.editor(YES)
  box.model.will(write("a", "x"))
  const turn = editor.prompt()
  const pid = await pidIn(box, "pid")
  await editor.cancel()
  expect(await turn).toBe("cancelled")
  await death(pid)
  await editor.prompt()
  expect(box.model.results()).toEqual([success("Created")])
})
