import { PassThrough, Readable } from "node:stream"
import { text } from "node:stream/consumers"
import { expect, it } from "@effect/vitest"
import { Effect, Logger, Schema } from "effect"
import { serveAcp, Transport } from "../../../src/index.ts"
import { jsonCodec } from "../../../src/layers/transport/json-codec.ts"
import { streamTransport } from "../../../src/layers/transport/stream.ts"
import { RpcCodec } from "../../../src/services/rpc-codec.ts"
import { testLayer } from "../../../src/testing.ts"
import { seeded } from "../../support/seeded.ts"
import { request } from "../../support/wire.ts"

const Method = Schema.Literals([
  "initialize",
  "authenticate",
  "$/cancel_request",
  ...["new", "load", "list", "prompt", "cancel", "close", "set_mode", "set_config_option"].map(
    (name) => `session/${name}`,
  ),
])
const anything = Schema.optionalKey(Schema.Json)
const Params = Schema.Struct({
  sessionId: Schema.Literals(["session-1", ""]),
  cwd: anything,
  prompt: anything,
  cursor: anything,
  requestId: anything,
  mcpServers: anything,
})
/** Noise, JSON of any shape, and messages right enough to reach each method. */
const Piece = Schema.Union([
  Schema.Uint8Array,
  Schema.Json,
  Schema.Struct({
    jsonrpc: Schema.Literal("2.0"),
    id: Schema.optionalKey(Schema.Union([Schema.Int, Schema.String, Schema.Json])),
    method: Method,
    params: Schema.Union([Params, Schema.Json]),
  }),
])
const bytesOf = (piece) => Buffer.from(piece instanceof Uint8Array ? piece : `\n${JSON.stringify(piece)}\n`)

it.live.prop(
  "any bytes in give only well-formed lines out, no defect, and an answer to the next request",
  [Schema.Array(Piece)],
  ([pieces]) =>
    Effect.gen(function* () {
      const opening = [request("a", "initialize", { protocolVersion: 1 }), request("b", "session/new", { cwd: "/" })]
      const input = Readable.from([...opening, ...pieces, request("the last", "session/list")].map(bytesOf))
      const output = new PassThrough()
      const written = text(output)
      yield* Effect.provideService(serveAcp, Transport, streamTransport(input, output))
      output.end()

      const lines = (yield* Effect.promise(() => written)).split("\n")
      expect(lines.pop()).toBe("")
      const messages = lines.map((line) => JSON.parse(line))
      for (const { jsonrpc, error, ...rest } of messages) {
        expect(jsonrpc).toBe("2.0")
        expect(Object.keys(rest).join()).toMatch(error ? /^id$/ : /^(id,result|method,params)$/)
        if (error)
          expect(error).toMatchObject({ code: expect.any(Number), message: expect.not.stringMatching(/^Internal/) })
      }
      expect(messages.filter(({ id }) => id === "the last")).toMatchObject([
        { result: { sessions: expect.any(Array) } },
      ])
    }).pipe(Effect.provide([testLayer([]), Logger.layer([])])),
  seeded(),
)

it.effect("an error whose data cannot be read is still an error", () =>
  Effect.gen(function* () {
    const { proxy: data, revoke } = Proxy.revocable({}, {})
    revoke()
    const line = (yield* RpcCodec).encode({ _tag: "Failure", id: 1, error: { code: -32603, message: "No", data } })
    expect(JSON.parse(line)).toEqual({
      jsonrpc: "2.0",
      id: 1,
      error: { code: -32603, message: "No", data: "[unreadable]" },
    })
  }).pipe(Effect.provide(jsonCodec)),
)
