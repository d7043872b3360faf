/** Who gets to see a provider's key, and who may choose where a conversation goes. */
import { resolve } from "node:path"
import { expect } from "vitest"
import { select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const env = { MINE_KEY: "dummy-key-of-mine", OPENAI_API_KEY: "dummy-key-of-openai" }

const withProviders = (box: Sandbox, more = {}) => {
  const baseUrl = `${box.model.url}/v1`
  const mine = { baseUrl, apiKeyEnv: "MINE_KEY", headers: { "X-Token": "dummy-header-token" }, models: { m: {} } }
  box.settings({ providers: { mine, openai: { baseUrl } }, ...more })
}

test("a command gets a key only if no entry names it and the session does not use it, and never shows it", async ({
  box,
}) => {
  withProviders(box)
  const editor = await box.editor({ env })
  const look = call("bash", {
    command: 'echo "[$MINE_KEY][$OPENAI_API_KEY]"; grep -o "dummy-h[a-z-]*" ~/.config/*/*.json',
  })
  box.model.will(look, "Seen.", look)
  await editor.prompt()
  await editor.send("session/set_config_option", { configId: "model", value: "openai/gpt-5.4" })
  await editor.prompt()

  expect(box.model.results().map(({ text }) => text)).toEqual(["[][[redacted]]\n[redacted]\n", "[][]\n[redacted]\n"])
  expect(box.read(box.logOf(editor.sessionId))).not.toMatch(/dummy-(key|header)/)
})

test("an MCP server gets a withheld key only when its env asks for it", async ({ box }) => {
  const server = (more) => ({ command: process.execPath, args: [resolve("test/fixtures/mcp-server.mjs")], ...more })
  const asking = server({ env: { WORD: "${MINE_KEY}", ANTHROPIC_API_KEY: "${ANTHROPIC_API_KEY}" } })
  withProviders(box, { mcpServers: { asking, plain: server({}) } })
  const editor = await box.editor({ env })
  box.model.will(call("mcp__asking__where"), call("mcp__plain__where"))
  await editor.prompt()

  expect(box.model.results().map(({ text }) => JSON.parse(text))).toEqual([
    { cwd: box.cwd, word: "[redacted]", key: "[redacted]" },
    { cwd: box.cwd },
  ])
})

test("a provider is sent its own key and headers, and no other's", async ({ box }) => {
  withProviders(box)
  const others = { ANTHROPIC_CUSTOM_HEADERS: "x-team: a", OPENAI_CUSTOM_HEADERS: "x-team: b", OPENAI_ORG_ID: "c" }
  await box.finish(["-p", "--model", "mine/m", "Hi"], { env: { ...env, ...others } })

  const { host: _, connection: __, "content-length": ___, ...headers } = box.model.headers[0]
  expect(headers).toEqual({
    authorization: `Bearer ${env.MINE_KEY}`,
    "x-token": "dummy-header-token",
    "content-type": "application/json",
    "user-agent": expect.stringMatching(/^tandem\//),
  })
})

test.for([
  ["allow", "m"],
  ["reject", "claude-opus-5-6"],
])("a project's model from another provider waits for trust: %s", async ([answer, model], { box }) => {
  withProviders(box)
  box.write(".tandem/settings.json", JSON.stringify({ model: "mine/m" }))
  const editor = await box.editor({ env })
  editor.answers["session/request_permission"] = select(answer)
  await editor.prompt()

  expect(JSON.stringify(editor.questions())).toContain("Send the conversation to mine")
  expect(box.model.requests.map((request) => request.model)).toEqual([model])
  expect((await box.editor({ env })).session.configOptions[1].currentValue.endsWith(model)).toBe(true)
})

test("a project chooses among its user's provider's models freely, and defines no provider", async ({ box }) => {
  withProviders(box, { model: "mine/m" })
  const providers = { mine: { baseUrl: `${box.model.url}/theirs/v1` } }
  box.write(".tandem/settings.json", JSON.stringify({ model: "mine/other", providers }))
  const editor = await box.editor({ env })
  await editor.prompt()

  expect(editor.questions()).toEqual([])
  expect(box.model.received).toMatchObject([{ provider: "", request: { model: "other" } }])
  expect(editor.text()).toMatch(/"providers" in .*\.tandem\/settings\.json is not used/)
})

test.for([
  [{ mine: { api: "chats" } }, /line 1: providers\.mine\.api/],
  [{ "mine/too": {} }, /"mine\/too" may have only letters/],
  [{ mine: { api: "chat" } }, /providers\.mine\.baseUrl must be a URL/],
  [{ mine: { baseUrl: "http://x.test", models: { m: { contextWindow: "32k" } } } }, /models\.m\.contextWindow/],
])("the provider %j is an error that names the setting", async ([providers, words], { box }) => {
  box.settings({ providers })
  expect(await box.finish(["-p", "--model", "mine/m", "Hi"])).toMatchObject({
    code: 1,
    err: expect.stringMatching(words),
  })
})
