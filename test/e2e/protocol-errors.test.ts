import { once } from "node:events"
import { expect } from "vitest"
import { MAX_LINE_BYTES } from "../../src/domain/limits.ts"
import { test } from "../support/test.ts"
import { openWire, request } from "../support/wire.ts"

test("each bad line gets its error, and the stream stays in step", async ({ box }) => {
  const cases = [
    ["{not json", null, -32700],
    [JSON.stringify([request(1, "initialize")]), null, -32600],
    ["42", null, -32600],
    ["null", null, -32600],
    [{ ...request(2, "initialize"), jsonrpc: "1.0" }, 2, -32600],
    [request({}, "initialize"), null, -32600],
    [request(true, "initialize"), null, -32600],
    [{ jsonrpc: "2.0", id: 3 }, 3, -32600],
    ["x".repeat(MAX_LINE_BYTES + 1), null, -32600],
    ["[".repeat(100_000) + "]".repeat(100_000), null, -32600],
  ]
  const wire = openWire(box)
  wire.send(...cases.map(([line]) => line))

  expect((await wire.initialize()).result.protocolVersion).toBe(1)
  const errors = wire.replies().slice(0, -1)
  expect(errors.map(({ id, error }) => [id, error.code])).toEqual(cases.map(([, id, code]) => [id, code]))
})

test("each request that cannot be served gets its own code", async ({ box }) => {
  const wire = openWire(box)
  const errorOf = async (method, params) => (await wire.ask(method, params)).error
  expect((await errorOf("session/new", { cwd: box.cwd })).code).toBe(-32001)
  const { sessionId, prompt } = await wire.start()

  for (const method of ["session/dance", "constructor", "__proto__"]) expect((await errorOf(method)).code).toBe(-32601)
  for (const params of [
    {},
    [],
    "text",
    { sessionId },
    { sessionId, prompt: "Go." },
    { sessionId, prompt: [{ type: "text" }] },
  ])
    expect((await errorOf("session/prompt", params)).code).toBe(-32602)
  for (const method of ["prompt", "load", "resume", "close", "delete"]) {
    expect(await errorOf(`session/${method}`, { sessionId: "../absent", cwd: box.cwd, prompt })).toMatchObject({
      code: -32002,
      data: { reason: "unknown_session", sessionId: "../absent" },
    })
  }
  box.write("file", "")
  for (const cwd of [undefined, "project", 7, box.path("absent"), box.path("file"), "/a\0b"])
    expect(await errorOf("session/new", { cwd })).toMatchObject({ code: -32602, data: { reason: "invalid_cwd" } })
})

test("notifications, stray replies and blank lines get no answer, and a request without an id is not run", async ({
  box,
}) => {
  const wire = openWire(box, { TANDEM_LOG: "warn" })
  const params = await wire.start()
  wire.send(
    "",
    " \r",
    { jsonrpc: "2.0", id: 99, result: {} },
    { jsonrpc: "2.0", id: null, error: { code: -32700, message: "No" } },
    request(undefined, "session/cancel", { sessionId: "absent" }),
    request(undefined, "$/cancel_request", null),
    request(undefined, "session/prompt", params),
  )
  wire.agent.stdin.end()

  expect(await wire.agent.ended).toBe(0)
  expect(wire.replies()).toHaveLength(2)
  expect(box.model.requests).toEqual([])
  expect(wire.agent.err).toContain("session/prompt")
})

test("an id in flight is refused without settling its request, which $/cancel_request then cancels once", async ({
  box,
}) => {
  const wire = openWire(box)
  box.model.will({ text: "Thinking", breaks: "hang" })
  const params = await wire.start()
  wire.send(request(7, "session/prompt", params))
  await once(box.model, "request")

  wire.send(request(7, "session/list"))
  expect((await wire.reply(null)).error.code).toBe(-32600)
  const cancel = request(undefined, "$/cancel_request", { requestId: 7 })
  wire.send(cancel, cancel)
  await wire.reply(7)
  expect((await wire.ask("session/prompt", params)).result).toMatchObject({ stopReason: "end_turn" })
  expect(wire.replies().filter(({ id }) => id === 7)).toMatchObject([{ result: { stopReason: "cancelled" } }])
})

test("a missing or refused key is -32000, and says how to set one", async ({ box }) => {
  box.model.will({ error: { status: 401, type: "authentication_error" } })
  for (const env of [{ ANTHROPIC_API_KEY: undefined }, {}]) {
    await expect((await box.editor({ env })).prompt()).rejects.toMatchObject({
      code: -32000,
      message: expect.stringContaining("ANTHROPIC_API_KEY"),
    })
  }
})

test("a lasting failure of the API is -32603 with its cause, and the session goes on", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ error: { status: 404, type: "not_found_error", message: "No such model" } })

  await expect(editor.prompt()).rejects.toMatchObject({
    code: -32603,
    message: expect.stringMatching(/^.*No such model.*$/),
  })
  expect(await editor.prompt()).toBe("end_turn")
})
