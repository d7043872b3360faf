/** Every method that a client can call, with its params and its handler. `dispatch.ts` explains the kinds. */
import { Effect, Ref, Schema } from "effect"
import { MAX_COMMAND_CHARS } from "../../../domain/limits.ts"
import { type Prompt, titleFrom } from "../../../domain/prompt.ts"
import { newId } from "../../../domain/random.ts"
import { Credentials } from "../../../services/credentials.ts"
import { Redactor } from "../../../services/redactor.ts"
import { TurnLimits } from "../../../services/turn-limits.ts"
import { correctPrompt } from "../../quirks/others.ts"
import { invalidParams, type RequestError } from "../../rpc/errors.ts"
import { type Admission, answerFirst, unlessWithdrawn } from "../../rpc/peer.ts"
import type { HeldSession } from "../../sharing/attachment.ts"
import { COPY, copySession, retitleSession } from "../../sharing/attachments.ts"
import { PING } from "../../sharing/holder-link.ts"
import type { Start } from "../feed.ts"
import { identifyClient, InitializeParams, introduceAgent, LOGIN_METHOD } from "../handshake.ts"
import { limitsIn, messageIdIn, resumePositionIn, turnIdIn, turnsBackIn } from "../meta.ts"
import { InSession, NoParams, PromptBlocks } from "../params.ts"
import { CHANGES_METHODS } from "./changes.ts"
import { COMPOSING_METHODS } from "./composing.ts"
import { DEVICE_METHODS } from "./devices.ts"
import {
  connectionMethod,
  type ConnectionServices,
  handshakeMethod,
  holderMethod,
  type Method,
  sessionMethod,
  sessionNotification,
  type SessionRequest,
} from "./dispatch.ts"
import { FINDING_METHODS } from "./finding.ts"
import { completeFolder, FoldersParams } from "./folders.ts"
import { ListParams, listSessions } from "./listing.ts"
import { PUSH_METHODS } from "./push.ts"
import { checkSetup, SetupParams, worktreeIn } from "./setup.ts"
import { turnUsage } from "./turn-usage.ts"

const PromptParams = Schema.Struct({ prompt: PromptBlocks })
const SteeringParams = Schema.Struct({ prompt: PromptBlocks, _meta: Schema.optional(Schema.Unknown) })
const ShellParams = Schema.Struct({
  command: Schema.String.check(
    Schema.isMaxLength(MAX_COMMAND_CHARS),
    Schema.makeFilter(
      (line) => (line.trim() !== "" && !line.includes("\0")) || "a command cannot be blank or hold a NUL",
    ),
  ),
})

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

/** A client hears the answer only after the updates that its request caused. */
const afterUpdates = ({ feed }: HeldSession, result: object): Admission => Effect.succeed(Effect.as(feed.flush, result))

/** Is answered when the turn has ended. */
const startTurn = ({ call, atHolder }: SessionRequest, prompt: Prompt, shellLine?: string): Admission =>
  atHolder(
    Effect.fnUntraced(function* ({ session, client, frontEnd, feed, commands, unwrap }) {
      yield* commands.beforePrompt
      const { events } = session.journal
      const from = events.length
      const turnId = turnIdIn(call.params) ?? (yield* newId)
      const meant = yield* unwrap(correctPrompt(client.info?.name, prompt))
      const limits = limitsIn(call.params, yield* TurnLimits)
      const turn = yield* session
        .submit(meant, frontEnd, turnId, { shellLine, messageId: messageIdIn(call.params) })
        .pipe(Effect.provideService(TurnLimits, limits))
      const stopIfWithdrawn = Effect.flatMap(call.withdrawn, (why) => (why === "asked" ? turn.cancel : turn.abandon))
      return Effect.exit(Effect.raceFirst(turn.result, Effect.andThen(stopIfWithdrawn, Effect.never))).pipe(
        Effect.tap(feed.flush),
        Effect.tap(commands.ifChanged),
        Effect.flatten,
        Effect.map((stopReason) => ({ stopReason, usage: turnUsage(events.slice(from), turnId) })),
      )
    }),
  )

export const METHODS: ReadonlyArray<Method> = [
  handshakeMethod(
    "initialize",
    InitializeParams,
    Effect.fnUntraced(function* (params, connection) {
      const client = yield* identifyClient(params, connection)
      yield* Ref.set(connection.client, client)
      return yield* introduceAgent(client)
    }),
  ),

  connectionMethod("authenticate", Schema.Struct({ methodId: Schema.String }), ({ methodId }) =>
    methodId === LOGIN_METHOD
      ? Credentials.use(({ requireAny }) => Effect.as(requireAny, {}))
      : Effect.fail(invalidParams(`There is no login method ${JSON.stringify(methodId)}.`)),
  ),

  connectionMethod("logout", NoParams, () => Credentials.use(({ logOut }) => Effect.as(logOut(), {}))),

  connectionMethod(PING, NoParams, () => Effect.succeed({})),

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
      const sessionId = yield* copySession(client, source, { cwd: setup.cwd, back: turnsBackIn(call.params) })
      return { sessionId, ...(yield* attachments.open({ client, sessionId, setup, start: "now", reopen: false })) }
    }, answerFirst),
  ),

  sessionMethod(COPY, Schema.Struct({ cwd: Schema.String, back: Schema.Natural }), (options, { client, sessionId }) =>
    answerFirst(Effect.map(copySession(client, sessionId, options), (id) => ({ sessionId: id }))),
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

  sessionMethod("session/prompt", PromptParams, ({ prompt }, request) => startTurn(request, prompt)),

  sessionMethod("_tandem/shell", ShellParams, ({ command }, request) =>
    startTurn(request, [{ type: "text", text: `!${command}` }], command),
  ),

  ...COMPOSING_METHODS,

  ...CHANGES_METHODS,
  ...FINDING_METHODS,
  ...PUSH_METHODS,
  ...DEVICE_METHODS,

  connectionMethod("_tandem/folders", FoldersParams, completeFolder),

  holderMethod("_session/steering", SteeringParams, (params, held) =>
    Effect.flatMap(
      held.session.steer(correctPrompt(held.client.info?.name, params.prompt), held.frontEnd, messageIdIn(params)),
      (isInjected) => afterUpdates(held, { outcome: isInjected ? "injected" : "promptRequired" }),
    ),
  ),

  holderMethod("_tandem/queued", NoParams, (_, held) => afterUpdates(held, { messages: held.session.queued() })),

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

  sessionNotification("session/cancel", InSession, (_, attachment) => attachment.cancel),
]
