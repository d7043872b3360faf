import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { abilitiesIn } from "../../src/acp/v1/abilities.ts"
import { testLayer } from "../../src/testing.ts"
import { projectFolder, rawClient, texts } from "./in-memory.ts"

it.effect("of several faults in a request, the same one is always reported", () =>
  Effect.gen(function* () {
    const { request } = yield* rawClient()
    const absent = { sessionId: "absent" }
    for (const [method, params, code] of [
      ["session/cancel", absent, -32601],
      ["session/set_mode", { modeId: "plan" }, -32602],
      ["session/prompt", absent, -32602],
      ["session/load", absent, -32602],
      ["session/set_mode", absent, -32002],
      ["session/set_config_option", absent, -32002],
      ["_session/steering", absent, -32002],
    ])
      expect([method, (yield* Effect.flip(request(method, params))).code]).toEqual([method, code])
  }).pipe(Effect.provide(testLayer([]))),
)

it.effect("a cancel right behind a prompt finds its turn", () =>
  Effect.gen(function* () {
    const { peer, request } = yield* rawClient()
    const { sessionId } = yield* request("session/new", { cwd: yield* projectFolder })
    const { reply } = yield* peer.open("session/prompt", { sessionId, prompt: texts("Go.") })
    yield* peer.notify("session/cancel", [{ sessionId }])
    expect(yield* reply).toEqual({ stopReason: "cancelled" })
  }).pipe(Effect.provide(testLayer([() => Effect.never]))),
)

it.effect("initialize takes any shape of what is optional", () =>
  Effect.gen(function* () {
    for (const odd of [null, 7, "text", [], { name: 7, tandem: [] }, { tandem: { client: 7, relay: 7 } }]) {
      const { introduction } = yield* rawClient({ clientCapabilities: odd, clientInfo: odd, _meta: odd })
      expect(introduction.protocolVersion).toBe(1)
    }
  }).pipe(Effect.provide(testLayer([]))),
)

it("a capability of an unexpected shape means no, and spoils no other", () => {
  const capabilities = {
    fs: { readTextFile: "yes", writeTextFile: true },
    terminal: 1,
    session: null,
    elicitation: { form: [] },
    auth: { terminal: {} },
    _meta: { terminal_output: {}, tandem: "all" },
  }
  const offered = (halfDuplex: boolean) =>
    Object.entries(abilitiesIn(capabilities, halfDuplex)).flatMap(([name, can]) => (can ? [name] : []))
  expect(offered(false)).toEqual(["writeFiles", "forms", "terminalOutput"])
  expect(offered(true)).toEqual(["terminalOutput"])
})
