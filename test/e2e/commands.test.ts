import { symlinkSync } from "node:fs"
import { join, resolve } from "node:path"
import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const lastWords = (box) => box.model.requests.at(-1).messages.at(-1).content.at(-1).text
const commandNames = (editor) =>
  editor
    .updates("available_commands_update")
    .at(-1)
    ?.availableCommands.map(({ name }) => name)

test("a user's command expands its arguments literally, and the project's wins", async ({ box }) => {
  box.write(join(box.home, ".claude/commands/review.md"), "From home.")
  box.write(
    ".tandem/commands/review.md",
    "\ufeff---\r\ndescription: Review: closely\r\nargument-hint: [file] [depth]\r\n---\r\nReview $ARGUMENTS.\r\n",
  )
  box.write(".claude/commands/git/log.md", "# Show the log")
  const editor = await box.editor()
  const { availableCommands } = await editor.until(() => editor.updates("available_commands_update")[0])
  expect(availableCommands).toContainEqual({
    name: "review",
    description: "Review: closely",
    input: { hint: "[file] [depth]" },
  })

  await editor.prompt("/review $& a.ts")
  expect(lastWords(box)).toBe("Review $& a.ts.")
  await editor.prompt("/git:log briefly")
  expect(lastWords(box)).toBe("# Show the log\n\nbriefly")
  await editor.prompt([
    { type: "text", text: "/review " },
    { type: "resource", resource: { uri: `file://${box.path("b.ts")}`, text: "ATTACHED" } },
  ])
  expect(box.model.sent()).toMatch(/Review \S+b\.ts\..*ATTACHED/)
})

test("a prompt that only looks like a command stays a prompt", async ({ box }) => {
  const editor = await box.editor()
  for (const text of [
    "/tmp/x.log is empty",
    "/nope",
    "/usage of this is wrong",
    "/undo what you did",
    "/permissions are broken",
    "/",
  ]) {
    await editor.prompt(text)
    expect(lastWords(box)).toBe(text)
  }
})

test("a skill is described, read on demand without a question, and is a command", async ({ box }) => {
  const path = join(box.home, ".agents/skills/ship/SKILL.md")
  box.write(path, "---\nname: ship\ndescription: >\n  Ships the app\n  to production\n---\nTHE-STEPS\n")
  const editor = await box.editor()
  box.model.will(call("read", { path }))
  await editor.prompt()

  expect(JSON.stringify(box.model.requests[0])).toContain("Ships the app to production")
  expect(JSON.stringify(box.model.requests[0])).not.toContain("THE-STEPS")
  expect([box.model.results()[0].text, editor.questions()]).toEqual([expect.stringContaining("THE-STEPS"), []])
  await editor.prompt("/ship now")
  expect(lastWords(box)).toMatch(/THE-STEPS\s+now$/)
})

test("a malformed file is named once and skipped", async ({ box }) => {
  box.write(".claude/skills/open/SKILL.md", "---\ndescription: never closed\n")
  box.write(".claude/skills/bare/SKILL.md", "No front matter.")
  box.write(".claude/commands/broken.md", "---\ndescription: [unclosed\n---\nBody.")
  box.write(".claude/commands/good.md", "Fine.")
  box.write(join(box.home, "private"), "PRIVATE")
  symlinkSync(join(box.home, "private"), box.path(".claude/commands/linked.md"))
  const editor = await box.editor()
  await editor.prompt()
  await editor.prompt()

  for (const name of ["open/SKILL.md", "bare/SKILL.md", "broken.md", "linked.md"])
    expect(editor.text().split(name)).toHaveLength(2)
  expect(commandNames(editor).filter((name) => /good|open|bare|broken|linked/.test(name))).toEqual(["good"])
})

test("a subfolder's instructions join when the agent first works there", async ({ box }) => {
  box.write("api/AGENTS.md", "API-RULE")
  box.write("api/deep/a.ts", "")
  const editor = await box.editor()
  box.model.will(call("read", { path: "api/deep/a.ts" }), "Read.", call("read", { path: "api/deep/a.ts" }))
  await editor.prompt()
  await editor.prompt()
  expect(box.model.requests.map((request) => JSON.stringify(request).split("API-RULE").length - 1)).toEqual([
    0, 1, 1, 1,
  ])
})

test("/permissions adds, lists and removes a rule", async ({ box }) => {
  box.settings({ permissions: { deny: ["read(.env)"] } })
  const editor = await box.editor()
  const touch = async () => (
    box.model.will(call("bash", { command: "touch made" }), "Done."),
    await editor.prompt(),
    editor.questions().length
  )
  for (const command of [
    "/permissions allow bash(touch *)",
    "/permissions",
    "/permissions remove read(.env)",
    "/permissions deny bash(",
  ])
    await editor.prompt(command)

  expect(editor.text()).toMatch(
    /deny `read\(.env\)` \(settings\)\n- allow `bash\(touch \*\)` \(this session\)[^]*Remove it there[^]*is not a rule/,
  )
  expect(await touch()).toBe(0)
  await editor.prompt("/permissions remove bash(touch *)")
  expect(await touch()).toBe(1)
})

test("/usage, /compact and /export answer without a turn of the model's, and replay", async ({ box }) => {
  box.settings({ prices: { "claude-opus-5-6": { input: 10, output: 0, cacheRead: 0, cacheWrite: 0 } } })
  const editor = await box.editor()
  box.model.will(
    { inputTokens: 50_000, ...call("write", { path: "a.md", content: "```\n" }) },
    { text: "OLD-WORDS", inputTokens: 50_000 },
  )
  for (const prompt of ["Write it.", "/usage", "/compact keep names", "/export out.md", "/export out.md"])
    await editor.prompt(prompt)

  expect(box.model.requests).toHaveLength(2)
  expect(editor.text()).toMatch(/50,005 of 200,000[^]*\$1\.0000[^]*Compacted[^]*Saved[^]*exists already/)
  expect(JSON.stringify(box.model.summaries)).toContain("keep names")
  expect(box.read("out.md")).toMatch(/^# Write it\.\n\n## User\n\nWrite it\.[^]*````diff[^]*\+```\n````\n\nOLD-WORDS/)
  expect((await box.editor({ session: { sessionId: editor.sessionId } })).text()).toBe(editor.text())
  await editor.prompt("/init")
  expect(box.model.sent()).toContain("AGENTS.md")
  expect(box.model.sent()).not.toContain("tool_use")
})

test("/export numbers the changes to a large file as the file does", async ({ box }) => {
  box.write("big.txt", Array.from({ length: 9000 }, (_, index) => `line ${index + 1}.\n`).join(""))
  const editor = await box.editor()
  const change = (line: number) => ({ old_string: `line ${line}.`, new_string: `LINE ${line}.` })
  box.model.will(
    call("edit", { path: "big.txt", ...change(5000) }),
    call("edit", { path: "big.txt", edits: [change(100), change(8000)] }),
  )
  await editor.prompt()
  await editor.prompt("/export out.md")

  expect(box.read("out.md").match(/^@@.*/gm)).toEqual([
    "@@ -4997,7 +4997,7 @@",
    "@@ -97,7 +97,7 @@",
    "@@ -7997,7 +7997,7 @@",
  ])
})

test("/mcp gives each server's state, and a server's prompts are commands", async ({ box }) => {
  const everything = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js")
  const mcpServers = [
    { name: "all", command: process.execPath, args: [everything, "stdio"], env: [] },
    { name: "ghost", command: "/no/such/file", args: [], env: [] },
  ]
  const editor = await box.editor({ session: { mcpServers } })
  await editor.until(() => commandNames(editor)?.includes("mcp__all__args-prompt"))
  await editor.prompt("/mcp")
  expect(editor.text()).toMatch(/`all`: connected, \d+ tools[^]*`ghost`: failed/)
  await editor.prompt("/mcp__all__args-prompt Albany New York")
  expect(lastWords(box)).toContain("Albany, New York")
})
