/** The session's own methods, in the process that holds it. */
import { Effect, Schema, type Scope } from "effect"
import { EditorTimeouts } from "../../services/editor-timeouts.ts"
import type { Session } from "../../services/sessions.ts"
import { invalidParams, methodNotFound, type RequestError } from "../rpc/errors.ts"
import type { Answer, Incoming } from "../rpc/peer.ts"
import { announceCommands } from "../v1/command-list.ts"
import { changeFor, configOptionsOf, modesOf } from "../v1/config-options.ts"
import { makeFeed, type Start } from "../v1/feed.ts"
import { frontEndFor } from "../v1/front-end.ts"
import type { Client } from "../v1/handshake.ts"
import { decodeParams, positionIn, promptIn } from "../v1/params.ts"
import type { SessionGreeting } from "../v1/wire.ts"
import type { Attachment } from "./attachment.ts"

export const startOf = ({ method, params }: Pick<Incoming, "method" | "params">): Start =>
  positionIn(params, "after") ?? (method === "session/load" ? "replay" : "now")

export const heldAttachment = Effect.fnUntraced(function* (
  session: Session,
  client: Client,
  start: Start,
): Effect.fn.Return<Attachment, never, EditorTimeouts | Scope.Scope> {
  const { state } = session.journal
  let models = yield* session.models
  const viewer = { ...client.can, id: client.id, cwd: state().cwd ?? "/", models: () => models }
  const feed = yield* makeFeed(session, client.peer, viewer, start)
  const frontEnd = frontEndFor({
    client,
    sessionId: session.id,
    // In a session that this process started, `--yes` is the mode, which the user may change.
    unattended: client.yes && (client.isRelay || !session.startedHere),
    fileTimeoutMs: (yield* EditorTimeouts).fileMs,
    flush: feed.flush,
  })

  const greet = (): SessionGreeting => ({
    modes: modesOf(state().options),
    configOptions: configOptionsOf(state().options, models),
    _meta: { tandem: { at: feed.position() } },
  })

  const configure = Effect.fnUntraced(function* (id: string, value: unknown) {
    // A choice that was offered stays good, even if the Models API has since given another list.
    models = [...new Map([...models, ...(yield* session.models)].map((model) => [model.id, model])).values()]
    const change = changeFor(id, value, models)
    if (!change) return yield* invalidParams(`The option ${JSON.stringify(id)} has no value ${JSON.stringify(value)}.`)
    yield* session.configure(change)
  })

  const prompt = Effect.fnUntraced(function* ({ params, withdrawn }: Incoming) {
    yield* commands.beforePrompt
    const turn = yield* session.submit(yield* promptIn(params), frontEnd)
    const obey = Effect.flatMap(withdrawn, (why) => (why === "asked" ? turn.cancel : turn.abandon))
    return Effect.exit(Effect.raceFirst(turn.result, Effect.andThen(obey, Effect.never))).pipe(
      Effect.tap(feed.flush),
      Effect.tap(commands.ifChanged),
      Effect.flatten,
      Effect.map((stopReason) => ({ stopReason })),
    )
  })

  const request = Effect.fnUntraced(function* (call: Incoming): Effect.fn.Return<Answer, RequestError> {
    switch (call.method) {
      case "session/prompt":
        return yield* prompt(call)
      case "_session/steering": {
        const isInjected = yield* session.steer(yield* promptIn(call.params), frontEnd)
        return Effect.as(feed.flush, { outcome: isInjected ? "injected" : "promptRequired" })
      }
      case "session/set_mode":
        yield* configure("mode", (yield* decodeParams(Schema.Struct({ modeId: Schema.String }), call.params)).modeId)
        return Effect.as(feed.flush, {})
      case "session/set_config_option": {
        const Params = Schema.Struct({ configId: Schema.String, value: Schema.Union([Schema.String, Schema.Boolean]) })
        const { configId, value } = yield* decodeParams(Params, call.params)
        yield* configure(configId, value)
        return Effect.as(feed.flush, { configOptions: greet().configOptions })
      }
      case "session/load":
        return Effect.map(feed.restart(startOf(call)), greet)
      case "session/resume":
        return Effect.map(feed.flush, greet)
      case "session/close":
        yield* session.close(frontEnd)
        return Effect.as(feed.flush, {})
      default:
        return yield* methodNotFound(call.method)
    }
  })

  yield* session.frontEnds.join(frontEnd)
  yield* feed.flush
  const commands = yield* announceCommands(session, client)
  return { greeting: greet(), request, cancel: session.cancel(frontEnd), lost: session.ended, position: feed.position }
})
