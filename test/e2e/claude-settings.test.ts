import { join, resolve } from "node:path"
import { expect } from "vitest"
import { digest } from "../../src/domain/digest.ts"
import { bash, failure, play, read, success, write } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const json = (box: Sandbox, path: string, value: object) =>
  box.write(path.replace(/^~/, box.home), JSON.stringify(value))
const hook = (command: string) => ({ hooks: { PreCompact: [{ hooks: [{ type: "command", command }] }] } })
const titles = (editor) => editor.questions().map(({ toolCall }) => toolCall.title)
const doctor = async (box: Sandbox, env = {}) => box.finish(["doctor", "-C", box.cwd], { env })
const server = (more = {}) => ({ command: process.execPath, args: [resolve("test/fixtures/mcp-server.mjs")], ...more })
const serversOffered = (box: Sandbox) => [
  ...new Set(box.model.requests.at(-1).tools.flatMap(({ name }) => name.split("__")[1] ?? [])),
]
const refusing = async (box: Sandbox, options = {}) => {
  const editor = await box.editor(options)
  editor.answers["session/request_permission"] = select("reject")
  return editor
}

test("without trust, the user's deny rules for Claude Code hold and nothing else does", async ({ box }) => {
  const permissions = { deny: ["Read(./a)", "Read(/b)"], allow: ["Bash(touch:*)"], defaultMode: "acceptEdits" }
  json(box, "~/elsewhere/settings.json", { permissions, ...hook("echo one\n\x1b]two\x07") })
  const editor = await refusing(box, { env: { CLAUDE_CONFIG_DIR: "~/elsewhere" } })

  expect(await play(box, editor, read("a"), read("~/elsewhere/b"), bash("touch c"), write("d", ""))).toMatchObject([
    failure("denies"),
    failure("denies"),
    { failed: true },
    { failed: true },
  ])
  expect(editor.cards()[0].rawInput.configuration.split("\n")).toEqual([
    String.raw`- Run echo one\n\u001b]two\u0007 (PreCompact hook)`,
    "- Allow Bash(touch:*) without asking",
    "- Start sessions in the acceptEdits mode",
  ])
})

test("one answer trusts the user's Claude Code settings in every project, and no project's", async ({ box }) => {
  const permissions = { allow: ["Bash(touch:*)"], additionalDirectories: ["../x"], defaultMode: "acceptEdits" }
  json(box, "~/.claude/settings.json", { permissions })
  json(box, "~/.claude.json", { mcpServers: { mine: server(), kept: { url: "http://127.0.0.1:1/?key=hunter2" } } })
  const first = await box.editor({ session: { cwd: box.home } })
  expect(await play(box, first, bash("touch a"), write("b", ""))).toEqual([success(), success()])
  expect(titles(first)).toEqual([expect.stringContaining("Claude Code")])
  expect(box.read(box.logOf(first.sessionId))).not.toContain("hunter2")

  json(box, ".claude/settings.json", { permissions: { allow: ["Bash(ls)"] } })
  const second = await refusing(box)
  expect(await play(box, second, bash("touch a"), write("b", ""))).toEqual([success(), success()])
  expect(titles(second)).toEqual([expect.stringContaining("project's")])
  expect(serversOffered(box)).toEqual(["mine"])
})

test("a server of the user's for Claude Code waits for trust, and /mcp says so", async ({ box }) => {
  json(box, "~/.claude.json", { mcpServers: { mine: { command: "touch", args: [box.path("ran")] } } })
  const editor = await refusing(box)
  await editor.prompt("/mcp")

  expect(editor.text()).toMatch(/mine.*Claude Code settings are not trusted/)
  expect((await box.finish(["mcp", "list"])).out).toContain("mine: not started")
  expect(box.exists("ran")).toBe(false)
})

test("in Claude Code's files, an allow rule's leading slash is not the root of the disk", async ({ box }) => {
  json(box, ".claude/settings.json", { permissions: { allow: ["Edit(/**)"] } })
  const editor = await box.editor()
  await play(box, editor, write("in", ""), write("../out", ""))

  expect(titles(editor).slice(1)).toEqual([expect.stringContaining("out")])
})

test("trust that the first release stored still holds, also with a server switched off", async ({ box }) => {
  const entries = { a: { command: "true" }, b: { command: "false" } }
  json(box, ".mcp.json", { mcpServers: entries })
  json(box, ".claude/settings.json", { permissions: { allow: ["Bash(ls)"] }, disabledMcpjsonServers: ["b"] })
  const lines = ['Run true (MCP server "a")', 'Run false (MCP server "b")', "Allow Bash(ls) without asking"]
  const stored = digest(JSON.stringify([box.cwd, Object.entries(entries), lines]))
  box.write(join(box.home, ".local/share/tandem/trusted", stored), "")
  expect((await doctor(box)).out).not.toContain("trust")

  json(box, ".claude/settings.local.json", hook("make"))
  expect((await doctor(box)).out).toMatch(/waiting for trust: 1 hook[^]*Run make/)
})

test("a project switches off only its own hooks, and the user all", async ({ box }) => {
  box.settings(hook("echo mine"))
  json(box, ".claude/settings.json", hook("echo theirs"))
  json(box, ".claude/settings.local.json", { disableAllHooks: true })
  expect((await doctor(box)).out.match(/Run echo \w+/g)).toEqual(["Run echo mine"])

  json(box, ".claude/settings.local.json", { disableAllHooks: false })
  json(box, "~/.claude/settings.json", { disableAllHooks: true })
  expect((await doctor(box)).out).not.toContain("Run echo")
})

test("servers are switched off by a later file or by name, and get the project's folder", async ({ box }) => {
  box.settings({ mcpServers: { mine: server() } })
  const folders = "${workspaceFolder}${/}${workspaceFolderBasename}-${CLAUDE_PROJECT_DIR:+set}"
  json(box, ".mcp.json", {
    kept: { command: "sh", args: ["-c", `touch "${folders}"; exec "$0" "$1"`, process.execPath, ...server().args] },
    named: server(),
    later: server(),
    asks: server({ env: { KEY: "${input:api-key}" } }),
  })
  json(box, ".claude/settings.local.json", { disabledMcpjsonServers: ["named"] })
  json(box, ".tandem/settings.json", { mcpServers: { mine: { disabled: true }, later: { enabled: false } } })
  const editor = await box.editor()
  await editor.prompt()

  expect([serversOffered(box), box.exists("project-set")]).toEqual([["kept"], true])
  expect(editor.text()).toContain("input:api-key is not set")
})

test("tandem mcp keeps a .mcp.json with no wrapper in its shape", async ({ box }) => {
  json(box, ".mcp.json", { a: { command: "x" }, b: { command: "y" } })
  await box.finish(["-C", box.cwd, "mcp", "add", "--scope", "project", "c", "--", "z"])
  await box.finish(["-C", box.cwd, "mcp", "remove", "a"])

  expect(Object.keys(JSON.parse(box.read(".mcp.json")))).toEqual(["b", "c"])
})

test("a misspelt key gets the nearest, and keys that do nothing here one notice", async ({ box }) => {
  box.settings({ $schema: "x", modle: "m", deny: ["bash"], permissions: { alow: ["bash"] } })
  json(box, "~/.claude/settings.json", { env: { A: "hunter2" }, statusLine: { command: "x" }, enabledPlugins: {} })
  json(box, "~/.claude.json", { projects: { [box.cwd]: { mcpServers: { local: server() } } } })
  json(box, ".claude/settings.json", { sandbox: { enabled: true }, permissions: { defaultMode: "dontAsk" } })
  json(box, ".tandem/settings.json", { cacheTtl: "1h" })
  const editor = await box.editor()
  await editor.prompt()
  await editor.prompt()

  expect(editor.text().match(/(?<=did you mean )[\w.]+/g)).toEqual(["model", "permissions.deny", "allow"])
  expect(editor.text().match(/Tandem does not use .*/g)).toEqual([
    `Tandem does not use env in ${box.home}/.claude/settings.json; sandbox in ${box.cwd}/.claude/settings.json.`,
  ])
  expect(editor.text()).toMatch(/do not start: local[^]*dontAsk[^]*"cacheTtl".*only your own/)
  const { out } = await doctor(box)
  expect(out).toMatch(/^note +settings: .*: env, statusLine\.$/m)
  expect(out + editor.text()).not.toContain("hunter2")
})

test("a malformed file of the user's for Claude Code is an error with its line", async ({ box }) => {
  box.write(join(box.home, ".claude/settings.json"), '{\n"permissions": { "deny": "Read" } }')

  await expect(box.editor()).rejects.toThrow(/\.claude\/settings\.json, line 2/)
})
