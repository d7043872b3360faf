/** The methods that list, open, fork, configure and end sessions. */
import { Effect, Schema } from "effect"
import { titleFrom } from "../../../domain/prompt.ts"
import { Redactor } from "../../../services/redactor.ts"
import { invalidParams, type RequestError } from "../../rpc/errors.ts"
import { answerFirst, unlessWithdrawn } from "../../rpc/peer.ts"
import type { HeldSession } from "../../sharing/attachment.ts"
import { COPY, copySession, retitleSession } from "../../sharing/unattached.ts"
import { resumePositionIn, turnsBackIn } from "../meta.ts"
import { NoParams } from "../params.ts"
import type { Start } from "../updates/feed.ts"
import {
  afterUpdates,
  connectionMethod,
  type ConnectionServices,
  holderMethod,
  type Method,
  sessionMethod,
  type SessionRequest,
} from "./dispatch.ts"
import { ListParams, listSessions } from "./listing.ts"
import { checkSetup, SetupParams, worktreeIn } from "./setup.ts"

/** Attaches the client to a session. If it is attached already, the holder answers with `again`. */
const openSession = Effect.fnUntraced(function* (
  params: typeof SetupParams.Type,
  { call, client, sessionId, attachments, atHolder }: SessionRequest,
  how: { readonly start: Start; readonly reopen: boolean; readonly again: (held: HeldSession) => Effect.Effect<void> },
): Effect.fn.Return<unknown, RequestError, ConnectionServices> {
  const { start, reopen, again } = how
  const setup = yield* checkSetup(params, client.id)
  if (!attachments.has(sessionId))
    return yield* unlessWithdrawn(call, attachments.open({ client, sessionId, setup, start, reopen }))
  attachments.replaceSetup(sessionId, setup)
  return yield* Effect.flatten(
    atHolder((held) => Effect.as(held.session.addClientSetup(setup), Effect.map(again(held), held.greeting))),
  )
}, answerFirst)

export const SESSION_METHODS: ReadonlyArray<Method> = [
  connectionMethod("session/list", ListParams, listSessions),

  connectionMethod(
    "session/new",
    SetupParams,
    Effect.fnUntraced(function* (params, { call, client, attachments }) {
      const setup = yield* checkSetup(params, client.id)
      return yield* attachments.create(client, { ...setup, worktree: yield* worktreeIn(call.params) })
    }),
  ),

  sessionMethod("session/load", SetupParams, (params, request) => {
    const start = resumePositionIn(request.call.params) ?? "replay"
    return openSession(params, request, { start, reopen: true, again: ({ feed }) => feed.restart(start) })
  }),

  sessionMethod("session/resume", SetupParams, (params, request) => {
    const start = resumePositionIn(request.call.params) ?? "now"
    return openSession(params, request, { start, reopen: false, again: ({ feed }) => feed.flush })
  }),

  sessionMethod(
    "session/fork",
    SetupParams,
    Effect.fnUntraced(function* (params, { call, client, sessionId: source, attachments }) {
      const setup = yield* checkSetup(params, client.id)
      const { sessionId } = yield* copySession(client, source, { cwd: setup.cwd, back: turnsBackIn(call.params) })
      return { sessionId, ...(yield* attachments.open({ client, sessionId, setup, start: "now", reopen: false })) }
    }, answerFirst),
  ),

  sessionMethod(COPY, Schema.Struct({ cwd: Schema.String, back: Schema.Natural }), (options, { client, sessionId }) =>
    answerFirst(copySession(client, sessionId, options)),
  ),

  sessionMethod("session/close", NoParams, (_, { sessionId, attachments, atHolder }) =>
    atHolder((held) => Effect.andThen(held.session.close(held.frontEnd), afterUpdates(held, {}))).pipe(
      Effect.flatten,
      Effect.tap(attachments.leave(sessionId)),
      answerFirst,
    ),
  ),

  sessionMethod("session/delete", NoParams, (_, { client, sessionId, attachments }) =>
    answerFirst(Effect.as(attachments.remove(client, sessionId), {})),
  ),

  sessionMethod(
    "session/set_title",
    Schema.Struct({ title: Schema.String }),
    Effect.fnUntraced(function* (params, { client, sessionId, attachments, atHolder }) {
      if (params.title.trim() === "") return yield* invalidParams("A title cannot be empty.")
      const title = titleFrom(params.title, (yield* Redactor).redact)
      if (!attachments.has(sessionId))
        return yield* answerFirst(Effect.as(retitleSession(client, sessionId, title), { title }))
      return yield* atHolder((held) => Effect.andThen(held.session.setTitle(title), afterUpdates(held, { title })))
    }),
  ),

  holderMethod("session/set_mode", Schema.Struct({ modeId: Schema.String }), ({ modeId }, held) =>
    Effect.andThen(held.setOption("mode", modeId), afterUpdates(held, {})),
  ),

  holderMethod(
    "session/set_config_option",
    Schema.Struct({ configId: Schema.String, value: Schema.Union([Schema.String, Schema.Boolean]) }),
    ({ configId, value }, held) =>
      Effect.flatMap(held.setOption(configId, value), () =>
        afterUpdates(held, { configOptions: held.greeting().configOptions }),
      ),
  ),
]
