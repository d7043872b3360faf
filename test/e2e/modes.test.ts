/** Who chooses the mode of a session, and what outlasts one. */
import { resolve } from "node:path"
import { expect } from "vitest"
import { bash, play, write } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { death, test } from "../support/test.ts"

const modeOf = (editor) =>
  editor.updates("current_mode_update").at(-1)?.currentModeId ?? editor.session.modes.currentModeId
const projectMode = (box: Sandbox, defaultMode) =>
  box.write(".tandem/settings.json", JSON.stringify({ permissions: { defaultMode } }))

test("--mode comes before the user's defaultMode, and a wrong one is named", async ({ box }) => {
  box.settings({ permissions: { defaultMode: "auto" } })
  expect([modeOf(await box.editor()), modeOf(await box.editor({ args: ["--mode", "plan"] }))]).toEqual(["auto", "plan"])
  expect(await box.finish(["--mode", "yolo"])).toMatchObject({ code: 2, err: expect.stringContaining("acceptEdits") })
})

test.for([
  ["plan", "reject", "plan", 0],
  ["auto", "reject", "default", 1],
  ["auto", "allow", "auto", 1],
  ["bypassPermissions", "allow", "default", 0],
  ["dontAsk", "allow", "default", 0],
])("a project's defaultMode %s, with the answer %s, gives %s", async ([wanted, answer, mode, questions], { box }) => {
  projectMode(box, wanted)
  const editor = await box.editor()
  editor.answers["session/request_permission"] = select(answer)
  await editor.prompt()

  expect([modeOf(editor), editor.questions().length, modeOf(await box.editor())]).toEqual([mode, questions, mode])
  expect(editor.text().includes("is not used")).toBe(questions === 0 && wanted !== mode)
})

test("a mode that the user picked is not replaced when the project is trusted", async ({ box }) => {
  projectMode(box, "acceptEdits")
  const editor = await box.editor()
  await editor.send("session/set_mode", { modeId: "plan" })
  await editor.prompt()
  expect(modeOf(editor)).toBe("plan")
})

test("saved answers hold from another folder of the project, not in plan mode, and can be removed", async ({ box }) => {
  box.write(".git/HEAD", "")
  box.write("sub/keep", "")
  const first = await box.editor()
  first.answers["session/request_permission"] = ({ toolCall }) =>
    select(toolCall.title.startsWith("touch") ? "allow_always" : "reject_always")()
  await play(box, first, bash("touch ./a"), bash("mkdir ./b"))
  await first.prompt("/permissions save")
  expect(first.questions()[0].options).toHaveLength(4)

  const next = await box.editor({ session: { cwd: box.path("sub") } })
  next.answers["session/request_permission"] = select("reject")
  await play(box, next, bash("touch ./c"), bash("mkdir ./d"))
  expect([box.exists("sub/c"), box.exists("sub/d"), next.questions()]).toEqual([true, false, []])

  await next.send("session/set_mode", { modeId: "plan" })
  await play(box, next, bash("touch ./e"))
  await next.send("session/set_mode", { modeId: "default" })
  await next.prompt("/permissions remove bash(touch *)")
  await play(box, next, bash("touch ./f"))
  expect(next.questions()).toHaveLength(2)
})

test("in auto, a project's server is not started again without a question", async ({ box }) => {
  const script = `echo $$ > ../pid; exec ${process.execPath} ${resolve("test/fixtures/mcp-server.mjs")}`
  const mcpServers = { notes: { command: "sh", args: ["-c", script] } }
  box.write(".tandem/settings.json", JSON.stringify({ mcpServers, permissions: { allow: ["mcp__notes"] } }))
  const editor = await box.editor({ args: ["--mode", "auto"] })
  await play(box, editor, write("changed.txt", "x"), call("mcp__notes__where"))
  expect(editor.questions()).toHaveLength(1)

  const pid = Number(box.read("../pid"))
  process.kill(pid, "SIGKILL")
  await death(pid)
  editor.answers["session/request_permission"] = select("reject")
  await play(box, editor, call("mcp__notes__where"))
  editor.agent.stdin.end()
  await editor.agent.ended
  const loaded = await box.editor({ session: { sessionId: editor.sessionId } })
  loaded.answers["session/request_permission"] = select("reject")
  await loaded.prompt()

  for (const one of [editor, loaded]) expect(JSON.stringify(one.questions().at(-1))).toContain("outside the sandbox")
  expect(Number(box.read("../pid"))).toBe(pid)
})
