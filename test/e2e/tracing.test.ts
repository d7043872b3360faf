import { once } from "node:events"
import { createServer, type ServerResponse } from "node:http"
import { text } from "node:stream/consumers"
import { expect, onTestFinished } from "vitest"
import { startGateway, TOKEN } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { API_KEY } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const startCollector = async (answer: (response: ServerResponse) => void = (response) => response.end("{}")) => {
  const exports: Array<{ path: string; body: string }> = []
  const server = createServer(async (request, response) => {
    exports.push({ path: request.url, body: await text(request) })
    answer(response)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const stop = () => server.close().closeAllConnections()
  onTestFinished(stop)
  const resources = () => exports.flatMap(({ body }) => JSON.parse(body).resourceSpans)
  const spans = () => resources().flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans))
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop,
    exports,
    resources,
    spans,
    operations: () => spans().map(({ name }) => name.split(" ")[0]),
    everything: () => exports.map(({ body }) => body).join("\n"),
  }
}

test("a turn's spans reach the collector by the exit, with no text of the conversation", async ({ box }) => {
  const collector = await startCollector()
  box.write("private-name.txt", "private file")
  box.model.will(
    call("read", { path: "private-name.txt" }),
    call("bash", { command: "echo private output; exit 1" }),
    "A private answer.",
  )
  const env = { TANDEM_OTLP_ENDPOINT: collector.url, OTEL_RESOURCE_ATTRIBUTES: "malformed=%" }
  const run = await box.finish(["-C", box.cwd, "--yes", "-p", "A private prompt."], { env })

  expect(run).toMatchObject({ code: 0, out: "A private answer.\n" })
  expect(box.model.sent()).toContain("private file")
  const steps = collector.spans()
  const turn = steps.pop()
  const chat = expect.stringMatching(/^chat \S+$/)
  expect(turn.name).toBe("invoke_agent tandem")
  expect(steps.map(({ name, parentSpanId }) => [name, parentSpanId])).toEqual(
    [chat, "execute_tool read", chat, "execute_tool bash", chat].map((name) => [name, turn.spanId]),
  )
  expect(collector.exports[0].path).toBe("/v1/traces")
  expect(collector.resources()[0].resource.attributes).toContainEqual({
    key: "service.name",
    value: { stringValue: "tandem" },
  })
  for (const secret of ["private", API_KEY, box.root, "127.0.0.1"]) expect(collector.everything()).not.toContain(secret)
})

test("an agent that is stopped exports a failed turn without the error's words", async ({ box }) => {
  const collector = await startCollector()
  const editor = await box.editor({ env: { TANDEM_OTLP_ENDPOINT: `${collector.url}/otel/v1/traces` } })
  box.model.will({ error: { status: 403, type: "permission_error", message: "A private reason" } })
  await expect(editor.prompt()).rejects.toBeDefined()
  editor.agent.kill("SIGTERM")

  expect(await editor.agent.ended).toBe(0)
  expect(collector.exports[0].path).toBe("/otel/v1/traces")
  expect(collector.spans().find(({ name }) => name === "invoke_agent tandem").status.code).toBe(2)
  expect(collector.everything()).not.toContain("private")
})

test("the gateway exports its turns, and nothing of its requests", async ({ box }) => {
  const collector = await startCollector()
  const gateway = await startGateway(box, [], { TANDEM_TOKEN: TOKEN, TANDEM_OTLP_ENDPOINT: collector.url })
  await gateway.http("GET", gateway.pairingLink.slice(gateway.origin.length))
  await gateway.post({ method: "initialize", params: { protocolVersion: 1 } })
  const phone = await gateway.client()
  await phone.open({ cwd: box.cwd })
  await phone.prompt()
  gateway.process.kill("SIGTERM")

  expect(await gateway.process.ended).toBe(0)
  expect(collector.operations()).toEqual(["chat", "invoke_agent"])
})

const badCollectors = {
  "is down": async () => {
    const collector = await startCollector()
    collector.stop()
    return collector
  },
  "never answers": () => startCollector(() => {}),
  "answers with an error": () => startCollector((response) => response.writeHead(503).end()),
}
for (const [fault, start] of Object.entries(badCollectors)) {
  test(`a collector that ${fault} changes neither the output nor the exit code`, async ({ box }) => {
    const env = { TANDEM_OTLP_ENDPOINT: (await start()).url }
    expect(await box.finish(["-p", "Go."], { env })).toEqual({ code: 0, out: "Done.\n", err: "" })
  })
}

test("an endpoint that is no HTTP URL is named, and an empty one is off", async ({ box }) => {
  const withEndpoint = (endpoint: string) => box.finish(["-p", "Go."], { env: { TANDEM_OTLP_ENDPOINT: endpoint } })
  for (const endpoint of ["localhost:4318", "grpc://127.0.0.1:4317", "http://"]) {
    expect(await withEndpoint(endpoint)).toEqual({
      code: 2,
      out: "",
      err: expect.stringContaining("TANDEM_OTLP_ENDPOINT must be an http:// or https:// URL"),
    })
  }
  expect((await withEndpoint("")).code).toBe(0)
})
