import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { resolve } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, onTestFinished } from "vitest"
import { failure, play, success } from "../support/calls.ts"
import { call } from "../support/model-server.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const program = (path: string) => ({ command: process.execPath, args: [resolve(path)] })
const everything = program("node_modules/@modelcontextprotocol/server-everything/dist/index.js")
const mirror = program("test/fixtures/mcp-mirror.mjs")
const withMirror = (box: Sandbox, capabilities = {}) => {
  box.settings({ mcpServers: { m: mirror } })
  return box.editor({ args: ["--yes"], capabilities })
}
const does = (input: object) => call("mcp__m__do", input)
const asks = (params: object, more = {}) => does({ ask: { method: "elicitation/create", params }, ...more })
const texts = (...all: Array<string>) => all.map((text) => ({ type: "text", text }))
const offered = (box: Sandbox) => box.model.requests.at(-1).tools.map(({ name }) => name)

const FORM = {
  message: "Who is coming?",
  requestedSchema: {
    type: "object",
    properties: {
      guests: { type: "integer", minimum: 1 },
      room: { type: "string", oneOf: [{ const: "r1", title: "Blue" }] },
      food: { type: "array", items: { type: "string", enum: ["soup", "pie"] } },
      late: { type: "boolean", default: false },
    },
    required: ["guests"],
  },
}
const PAGE = { mode: "url", message: "Pay first.", url: "https://example.com/pay", elicitationId: "e1" }

test("structured content reaches the model once", async ({ box }) => {
  const cases = [
    [texts("2 rows"), { rows: [8, 9] }, '2 rows\n{"rows":[8,9]}'],
    [[], { rows: [] }, '{"rows":[]}'],
    [texts('{ "b": 2,\n "a": 1 }'), { a: 1, b: 2 }, '{ "b": 2,\n "a": 1 }'],
    [texts('Found: {"a": 1}'), { a: 1 }, 'Found: {"a": 1}'],
    [texts("hello"), { result: "hello" }, "hello"],
    [texts("1", "2"), { result: [1, 2] }, "1\n2"],
  ] as const
  const calls = cases.map(([content, structuredContent]) => does({ result: { content, structuredContent } }))
  const results = await play(box, await withMirror(box), ...calls)
  expect(results.map(({ text }) => text)).toEqual(cases.map(([, , text]) => text))
})

test("the published server's progress, resources and roots all arrive", async ({ box }) => {
  box.write("../more/f", "")
  box.settings({ mcpServers: { all: everything }, permissions: { additionalDirectories: ["../more"] } })
  const editor = await box.editor({ args: ["--yes"] })
  const results = await play(
    box,
    editor,
    call("mcp__all__trigger-long-running-operation", { duration: 0.2, steps: 2 }),
    call("mcp__all__read_resource"),
    call("mcp__all__read_resource", { uri: "demo://resource/dynamic/blob/1" }),
    call("mcp__all__read_resource", { uri: "demo://nothing" }),
    call("mcp__all__get-resource-links", { count: 1 }),
    call("mcp__all__get-resource-reference"),
    call("mcp__all__get-roots-list"),
  )
  expect(results).toEqual([
    success("completed"),
    success("Templates:\ndemo://resource/dynamic/text/{resourceId}"),
    success("Resource 1"),
    failure("demo://nothing"),
    success("[Link to the resource demo://"),
    success("[Resource demo://resource/dynamic/text/1]\nResource 1"),
    success(pathToFileURL(box.path("../more")).href),
  ])
  expect(JSON.stringify(editor.updates("tool_call_update"))).toContain("[1/2]")
})

test("a server with no resources costs no tool, until a result links to one or it adds a tool", async ({ box }) => {
  const editor = await withMirror(box)
  await editor.prompt()
  expect(offered(box).filter((name) => name.startsWith("mcp__"))).toEqual(["mcp__m__do"])
  const content = [{ type: "resource_link", uri: "m://a", name: "a" }]
  const results = await play(
    box,
    editor,
    does({ add: "later", result: { content } }),
    call("mcp__m__later"),
    call("mcp__m__read_resource"),
  )
  expect(results).toEqual([success("m://a"), success("ok"), success("no resources")])
})

test("an editor is given a server's whole form, and its page", async ({ box }) => {
  const editor = await withMirror(box, { elicitation: { form: {}, url: {} } })
  editor.answers["elicitation/create"] = ({ mode }) => ({
    action: "accept",
    content: mode === "form" ? { guests: 2 } : null,
  })
  const notify = { method: "notifications/elicitation/complete", params: { elicitationId: "e1" } }
  const error = { code: -32042, message: "Needs a page", data: { elicitations: [PAGE] } }
  const results = await play(
    box,
    editor,
    asks(FORM),
    asks(PAGE, { notify }),
    asks({ ...PAGE, url: "file:///etc/passwd" }),
    does({ error }),
  )
  expect(results).toEqual([
    success('"content":{"guests":2}'),
    success('{"action":"accept"}'),
    success("Only http"),
    failure("Call again"),
  ])
  const page = { mode: "url", url: PAGE.url, elicitationId: "m/e1" }
  expect(editor.received("elicitation/create")).toMatchObject([
    { message: 'The MCP server "m" asks: Who is coming?', requestedSchema: FORM.requestedSchema },
    page,
    page,
  ])
  expect(editor.received("elicitation/complete")).toEqual([{ elicitationId: "m/e1" }])
})

test("our own front ends are asked a field at a time, until the answer fits", async ({ box }) => {
  const editor = await withMirror(box, { elicitation: { form: {} }, _meta: { tandem: { echo: true } } })
  const answers = ["0", "3", "Blue", "pie, Soup", undefined, undefined, "I have opened it"]
  editor.answers["elicitation/create"] = () => {
    const answer = answers.shift()
    return answer ? { action: "accept", content: { answer } } : { action: "decline" }
  }
  const results = await play(box, editor, asks(FORM), asks(FORM), asks(PAGE))
  expect(results.map(({ text }) => JSON.parse(text))).toEqual([
    { action: "accept", content: { guests: 3, room: "r1", food: ["pie", "soup"], late: false } },
    { action: "decline" },
    { action: "accept" },
  ])
  const asked = editor.received("elicitation/create").map(({ message }) => message)
  expect(asked[1]).toContain("must be a whole number, at least 1")
  expect(asked.at(-1)).toContain(PAGE.url)
})

test("where nobody can answer, the server is declined and the model is told", async ({ box }) => {
  box.settings({ mcpServers: { m: mirror } })
  box.model.will(asks(FORM), asks(PAGE), "Done.")
  await box.finish(["-p", "--yes", "Go."])
  expect(box.model.results().map(({ text }) => text)).toEqual([
    expect.stringMatching(/"decline".*Who is coming\?.*Nobody could answer/s),
    expect.stringMatching(/"decline".*example.com\/pay.*Nobody could answer/s),
  ])
})

test("a rule for one server does not allow another whose name goes on from its own", async ({ box }) => {
  box.settings({ mcpServers: { m: mirror, m_: mirror }, permissions: { allow: ["mcp__m"] } })
  const editor = await box.editor()
  box.model.will(does({}), call("mcp__m___do", {}))
  await editor.prompt()
  expect(editor.questions().map(({ toolCall }) => toolCall.title)).toEqual(["m_: do"])
})

test("a server that speaks only a newer revision is named as such", async ({ box }) => {
  const greetings = [
    { error: { code: -32601, message: "Method not found" } },
    { error: { code: -32022, message: "Unsupported protocol version", data: { supported: ["2026-07-28"] } } },
    { result: { protocolVersion: "2026-07-28", capabilities: {}, serverInfo: { name: "m", version: "1" } } },
    { error: { code: -32603, message: "The licence ends on 2031-01-01" } },
  ]
  const entries = greetings.map((greeting, at) => [
    `s${at}`,
    { ...mirror, env: { GREETING: JSON.stringify(greeting) } },
  ])
  const server = createServer((_, response) => response.writeHead(404).end(JSON.stringify(greetings[0])))
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close())
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  box.settings({ mcpServers: { ...Object.fromEntries(entries), s4: { url } } })
  const { out } = await box.finish(["mcp", "list"])
  expect(out.match(/^s\d(?=: failed: it speaks only a newer revision)/gm)).toEqual(["s0", "s1", "s2", "s4"])
})
