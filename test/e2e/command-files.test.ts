import { symlinkSync } from "node:fs"
import { expect } from "vitest"
import { read } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { death, pidIn, test } from "../support/test.ts"

const file = (front: string, body = "Steps.") => `---\n${front}\n---\n${body}\n`

test("shell lines and mentions are calls under the rules, and what they give stays text", async ({ box }) => {
  box.settings({ permissions: { deny: ["read(.env)"] } })
  box.write("notes.txt", "NOTE-TEXT !`touch late` @other.txt")
  box.write("other.txt", "OTHER-TEXT")
  box.write(".env", "SECRET-TEXT")
  box.write(
    ".claude/commands/state.md",
    "A !`touch no` B !`cat notes.txt; touch made` C !`exit 3` See @notes.txt, @.env and @alice. $ARGUMENTS",
  )
  const editor = await box.editor()
  editor.answers["session/request_permission"] = ({ toolCall }) =>
    select(toolCall.title === "touch no" ? "reject" : "allow")()
  await editor.prompt("/state @other.txt !`touch late`")

  expect(box.model.sent()).toMatch(/A \[.*rejected.* B NOTE-TEXT.* C \[.*Exit code 3.*<attachment.*NOTE-TEXT.*denies/)
  expect(box.model.sent()).not.toMatch(/OTHER-TEXT|SECRET-TEXT/)
  expect(["no", "made", "late"].map((name) => box.exists(name))).toEqual([false, true, false])
  expect(editor.cards().map(({ status }) => status)).toEqual(["failed", "completed", "failed", "completed", "failed"])
  await editor.prompt("/undo")
  expect(box.exists("made")).toBe(false)
})

test("a cancel kills a shell line, and the turn can be undone", async ({ box }) => {
  box.write(".claude/commands/slow.md", "!`echo $$ > pid; sleep 600`")
  const editor = await box.editor()
  const turn = editor.prompt("/slow")
  const pid = await pidIn(box, "pid")
  await editor.cancel()
  expect(await turn).toBe("cancelled")
  await death(pid)
  await editor.prompt("/undo")
  expect([box.exists("pid"), box.model.requests]).toEqual([false, []])
})

test("a skill says who may start it, and one that the model reads has run nothing", async ({ box }) => {
  box.write(".claude/skills/ship/SKILL.md", file("description: USERS-ONLY\ndisable-model-invocation: true"))
  box.write(".claude/skills/a/b/lore/SKILL.md", file("description: MODELS-ONLY\nuser-invocable: no", "!`touch ran`"))
  symlinkSync("..", box.path(".claude/skills/a/loop"))
  const editor = await box.editor()
  box.model.will(read(".claude/skills/a/b/lore/SKILL.md"))
  await editor.prompt()

  expect(box.model.sent().match(/\w+-ONLY/g)).toEqual(["MODELS-ONLY", "MODELS-ONLY"])
  expect([box.model.results()[0].text, box.exists("ran")]).toEqual([expect.stringContaining("NOT been run"), false])
  const names = editor.updates("available_commands_update")[0].availableCommands.map(({ name }) => name)
  expect([names.filter((name) => /ship|lore/.test(name)), editor.text()]).toEqual([["ship"], "Done."])
})

test("a great many skills take bounded room, and each can be found", async ({ box }) => {
  for (let n = 100; n < 500; n++)
    box.write(`.agents/skills/s${n}/SKILL.md`, file(`description: ${"word ".repeat(200)}`))
  await (await box.editor()).prompt()
  expect(box.model.sent().length).toBeLessThan(60_000)
  expect(new Set(box.model.sent().match(/\bs\d{3}\b/g)).size).toBe(400)
})

test("a command that forks runs in its agent, and only the answer joins the conversation", async ({ box }) => {
  box.write(".claude/commands/find.md", file("context: fork\nagent: Explore", "LOOK-FOR $1"))
  const editor = await box.editor()
  box.model.will("IT-IS-HERE")
  await editor.prompt("/find x")
  expect(JSON.stringify(box.model.requests[0])).toContain("LOOK-FOR x")
  expect(box.model.requests[0].tools.map(({ name }) => name)).toEqual(["read", "grep", "glob"])
  expect(box.model.sent().match(/LOOK-FOR|IT-IS-HERE/g)).toEqual(["IT-IS-HERE"])
})

test("what is not honoured gets one notice, grants nothing, and is listed by doctor", async ({ box }) => {
  for (let n = 0; n < 40; n++)
    box.write(`.claude/commands/c${n}.md`, file("allowed-tools: Bash(touch:*)", "!`touch a`"))
  box.write(
    ".claude/agents/web.md",
    file("description: Looks\ntools: Read, WebSearch\npermissionMode: acceptEdits\nskills: gone"),
  )
  box.write(".claude/agents/bad.md", file("description: Bad\ntools: [Read"))
  const editor = await box.editor()
  await editor.prompt("/c1")
  await editor.prompt()
  expect(editor.text().match(/allowed-tools|WebSearch|permissionMode|line 3/g)).toHaveLength(4)
  expect([editor.text().length < 600, editor.questions().length]).toEqual([true, 1])

  const { out } = await box.finish(["doctor", "-C", box.cwd])
  expect(out).toMatch(
    /command c39: \S+c39\.md\n.*allowed-tools[^]*agent web: .*\n.*permissionMode.*WebSearch.*gone[^]*bad\.md.*line 3/,
  )
})
