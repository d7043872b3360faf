/** From an install with nothing set up to a first answer, on each kind of provider. */
import { once } from "node:events"
import { createServer } from "node:net"
import { expect } from "vitest"
import { lmStudio, nothingSetUp, ollama } from "../support/local-servers.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const KEY = "sk-dummy-openai-key"

const openAi = (box: Sandbox) => ({ ...nothingSetUp(box), OPENAI_BASE_URL: `${box.model.url}/openai/v1` })
const modelOption = (editor) => editor.session.configOptions.find(({ id }) => id === "model")

test("with only OPENAI_API_KEY set, the first prompt is answered by OpenAI, with its cost", async ({ box }) => {
  const editor = await box.editor({ env: { ...openAi(box), OPENAI_API_KEY: KEY } })
  expect(await editor.prompt()).toBe("end_turn")

  expect(box.model.received).toMatchObject([{ provider: "openai", request: { model: "gpt-5.6-sol", store: false } }])
  expect(modelOption(editor).options.map(({ description }) => description)).toEqual(["openai", "openai", "openai"])
  const [{ size, cost }] = editor.updates("usage_update")
  expect([size, cost.amount > 0]).toEqual([1_050_000, true])
})

test("Anthropic is the default whenever it is set up, and the others' models follow its own", async ({ box }) => {
  const editor = await box.editor({ env: { ...openAi(box), OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: "dummy" } })
  const { currentValue, options } = modelOption(editor)
  expect(currentValue).toBe("claude-opus-5-6")
  expect([...new Set(options.map(({ description }) => description))]).toEqual(["anthropic", "openai"])
})

test("a session that was opened before a login goes on with the provider that was logged in to", async ({ box }) => {
  const env = openAi(box)
  const editor = await box.editor({ env })
  await expect(editor.prompt()).rejects.toMatchObject({
    code: -32000,
    message: expect.stringContaining("`tandem login` to choose a provider"),
  })

  const login = await box.finish(["login", "openai"], { env, stdin: KEY })
  expect(login.out).toContain("New sessions use openai/gpt-5.6-sol.")
  expect(await editor.request("authenticate", { methodId: "login" })).toEqual({})
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.headers[0].authorization).toBe(`Bearer ${KEY}`)

  await editor.request("logout")
  await expect(editor.prompt()).rejects.toThrow("tandem login openai")
})

test("each provider has a key of its own, and a logout drops only that one", async ({ box }) => {
  box.settings({ providers: { anthropic: { baseUrl: box.model.url } } })
  const env = openAi(box)
  await box.finish(["login"], { env, stdin: "sk-ant-dummy-stored" })
  expect((await box.finish(["login", "openai"], { env, stdin: KEY })).out).toContain("--model openai/gpt-5.6-sol")
  const ask = async (model) => (await box.finish(["-p", "--model", model, "Hi"], { env })).code

  expect([await ask("claude-opus-5-6"), await ask("openai/gpt-5.6-sol")]).toEqual([0, 0])
  await box.finish(["logout", "openai"], { env })
  expect([await ask("claude-opus-5-6"), await ask("openai/gpt-5.6-sol")]).toEqual([0, 1])
  expect(box.model.headers.map(({ authorization }) => authorization.slice(7, 13))).toEqual([
    "sk-ant",
    "sk-dum",
    "sk-ant",
  ])
})

test("a key in place of a provider's name is not repeated", async ({ box }) => {
  const { code, err } = await box.finish(["login", KEY])
  expect([code, err]).toEqual([2, expect.stringContaining("There are: anthropic, openai")])
  expect(err).not.toContain(KEY)
})

test("with only Ollama running, a login and a prompt give an answer, and nothing else looks for it", async ({
  box,
}) => {
  const { env, asked } = await ollama(box, 32_768)
  expect(await box.finish(["-p", "Hi"], { env })).toMatchObject({
    code: 1,
    err: expect.stringContaining("tandem login"),
  })
  expect(asked).toEqual([])
  expect((await box.finish(["doctor"], { env })).out).toContain("`tandem login ollama`")

  expect((await box.finish(["login", "ollama"], { env })).out).toBe("New sessions use ollama/coder:latest.\n")
  expect(await box.finish(["-p", "Hi"], { env })).toEqual({ code: 0, out: "Done.\n", err: "" })
  expect(box.model.headers[0].authorization).toBeUndefined()
  expect(await box.finish(["doctor"], { env })).toMatchObject({
    code: 0,
    out: expect.stringContaining("the window of coder:latest is 32,768 tokens"),
  })
  expect(await box.finish(["doctor", "--model", "ollama/absent"], { env })).toMatchObject({
    code: 1,
    out: expect.stringContaining("has no model absent"),
  })
})

test("a local server that is not running, or has no model, says what to do at once", async ({ box }) => {
  const listener = createServer().listen(0, "127.0.0.1")
  await once(listener, "listening")
  const env = { ...nothingSetUp(box), OLLAMA_HOST: `127.0.0.1:${listener.address().port}` }
  await once(listener.close(), "close")

  for (const args of [
    ["-p", "--model", "ollama/coder", "Hi"],
    ["login", "ollama"],
  ]) {
    const { code, err } = await box.finish(args, { env })
    expect([code, err]).toEqual([1, expect.stringMatching(/^tandem: The connection to ollama .*ollama serve/)])
  }
  const empty = await ollama(box, 4096, [])
  expect((await box.finish(["login", "ollama"], { env: empty.env })).err).toMatch(/has no model.*ollama pull/)
})

test("tandem models lists what is set up and what is running, and a session then offers it", async ({ box }) => {
  box.model.models = [{ id: "gpt-5.4" }, { id: "text-embedding-3-small" }, { id: "gpt-99" }]
  const env = { ...(await lmStudio(box, 20_000)), OPENAI_BASE_URL: openAi(box).OPENAI_BASE_URL, OPENAI_API_KEY: KEY }
  const editor = await box.editor({ env })

  const { out } = await box.finish(["models"], { env })
  expect(out.split("\n").map((line) => line.split(/ {2,}/))).toEqual([
    ["openai/gpt-5.4", "1,050,000 tokens", "$2.5 in, $15 out"],
    ["openai/gpt-99"],
    ["lmstudio/coder", "20,000 tokens"],
    [""],
  ])
  const { configOptions } = await editor.send("session/set_config_option", {
    configId: "model",
    value: "lmstudio/coder",
  })
  expect(configOptions[1].options.map(({ value }) => value)).toContain("openai/gpt-99")
  await editor.prompt()
  expect(editor.updates("usage_update")).toMatchObject([{ size: 20_000 }])
})

test("doctor checks each provider that is set up", async ({ box }) => {
  const baseUrl = `${box.model.url}/v1`
  box.settings({
    providers: { good: { baseUrl, apiKeyEnv: "GOOD", models: { m: {} } }, bare: { baseUrl, apiKeyEnv: "UNSET" } },
  })
  const { code, out } = await box.finish(["doctor"], { env: { GOOD: KEY } })
  expect(code).toBe(1)
  expect(out).toMatch(/ok {4}endpoint: .*ok {4}endpoint good: \S+ answers for m/s)
  expect(out).toMatch(/FAIL {2}key bare: .*\n +Run `tandem login bare`, or set UNSET/)
})

test("behind ANTHROPIC_BASE_URL a built-in's prefix belongs to the gateway", async ({ box }) => {
  await box.finish(["-p", "--model", "openai/gpt-5.4", "Hi"], { env: { OPENAI_API_KEY: KEY } })
  expect(box.model.received).toMatchObject([{ request: { model: "openai/gpt-5.4", max_tokens: 32_000 } }])
})
