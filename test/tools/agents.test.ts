import { join, resolve } from "node:path"
import { expect } from "vitest"
import { bash, read } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { OTHER_KEY, setUpProviders } from "../support/providers.ts"
import { test } from "../support/test.ts"

const agent = (box, name: string, front: string, folder = box.cwd) =>
  box.write(join(folder, `.claude/agents/${name}.md`), `---\ndescription: ABOUT-${name}\n${front}\n---\nPROMPT-${name}`)
const task = (...names: Array<string>) => ({
  calls: names.map((name) => ({ name: "task", input: { description: "job", prompt: "Go.", agent: name } })),
})
const asked = (box) => box.model.received.map(({ provider, request }) => `${provider || "anthropic"} ${request.model}`)

test("an agent has its own prompt, tools and model, and an unknown name lists those there are", async ({ box }) => {
  agent(box, "audit", "tools: Read, Bash, LS, Task\ndisallowedTools: Bash\nmodel: haiku\nskills: [style]")
  box.write(".claude/skills/style/SKILL.md", "---\ndescription: Style\n---\nSTYLE-RULES")
  const editor = await box.editor({ args: ["--yes"] })
  box.model.will(task("audit"), bash("touch made"), "Fine.", task("nobody"))
  await editor.prompt()

  const [parent, child] = box.model.requests
  expect(JSON.stringify(parent).match(/\w+-audit/g)).toEqual(["ABOUT-audit"])
  expect(JSON.stringify(child).match(/\w+-audit|STYLE-RULES/g)).toEqual(["PROMPT-audit", "STYLE-RULES"])
  expect([child.tools.map(({ name }) => name), child.model]).toEqual([["read", "glob"], "claude-haiku-5-5"])
  expect([box.exists("made"), box.model.requests.at(-1).model]).toEqual([false, parent.model])
  expect(box.model.results().at(-1).text).toContain("There are: explore, audit.")
})

test.for([
  "tools: Read, Bash(echo:*)\ndisallowedTools: Read(hidden)",
  "disallowedTools: [Bash(touch *), Read(hidden)]\npermissionMode: bypassPermissions",
  "permissionMode: plan\ndisallowedTools: Read(hidden)",
])("%j narrows what an agent may do, and nothing of its parent's", async (front, { box }) => {
  agent(box, "narrow", front)
  box.write("hidden", "HIDDEN-TEXT")
  const editor = await box.editor({ args: ["--yes"] })
  box.model.will(task("narrow"), bash("echo a; touch made"), bash("echo RAN"), read("hidden"), "Fine.", read("hidden"))
  await editor.prompt()
  expect(editor.cards().map(({ status }) => status === "completed")).toEqual([true, false, true, false, true])
  expect(box.exists("made")).toBe(false)
})

test("the user's agent runs on another provider, whose key its commands do not get", async ({ box }) => {
  setUpProviders(box)
  agent(box, "other", "model: openai/gpt-5", box.home)
  const editor = await box.editor()
  box.model.will(task("other"), bash("env > seen"))
  await editor.prompt()
  expect(asked(box).map((one) => one.split(" ")[0])).toEqual(["anthropic", "openai", "openai", "anthropic"])
  expect([box.read("seen").includes(OTHER_KEY), editor.questions().length]).toEqual([false, 1])
})

test.for([
  ["allow", "plain coder"],
  ["reject", "anthropic claude-opus-5-6"],
])("a project's agent asks once before it uses another provider: %s", async ([answer, model], { box }) => {
  setUpProviders(box)
  agent(box, "other", "model: plain/coder")
  const editor = await box.editor()
  editor.answers["session/request_permission"] = select(answer)
  box.model.will(task("other", "other"))
  await editor.prompt()
  expect([asked(box).slice(1, 3), editor.questions().length]).toEqual([[model, model], 1])
  expect(editor.text().includes("needs your trust")).toBe(answer === "reject")
})

test("an agent can be given a whole MCP server, less some of its tools", async ({ box }) => {
  agent(box, "remote", "tools: mcp__all\ndisallowedTools: mcp__all__get-*")
  const args = [resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js"), "stdio"]
  const editor = await box.editor({
    session: { mcpServers: [{ name: "all", command: process.execPath, args, env: [] }] },
  })
  box.model.will(task("remote"))
  await editor.prompt()
  const [parent, child] = box.model.requests.map(({ tools }) => tools.map(({ name }) => name))
  expect(child).toContain("mcp__all__echo")
  expect(child).toEqual(parent.filter((name) => /^mcp__all__(?!get-)/.test(name)))
})

test("an alias does not leave the session's provider", async ({ box }) => {
  setUpProviders(box, { model: "plain/coder" })
  agent(box, "quick", "model: haiku")
  const editor = await box.editor()
  box.model.will(task("quick"))
  await editor.prompt()
  expect([asked(box), editor.text()]).toEqual([Array(3).fill("plain coder"), expect.stringContaining("haiku")])
})

test("hundreds of agents cost the parent little, and each can still be run", async ({ box }) => {
  for (let n = 100; n < 500; n++) agent(box, `a${n}`, `  ${"and more words ".repeat(60)}`)
  const editor = await box.editor()
  box.model.will(call("task", { description: "job", prompt: "Go.", agent: "A499" }))
  await editor.prompt()
  expect(JSON.stringify(box.model.requests[0]).length).toBeLessThan(22_000)
  expect(JSON.stringify(box.model.requests[1])).toContain("PROMPT-a499")
})
