/** The methods that start, steer and stop turns. */
import { Effect, Schema } from "effect"
import { MAX_COMMAND_CHARS } from "../../../domain/limits.ts"
import type { Prompt } from "../../../domain/prompt.ts"
import { newId } from "../../../domain/random.ts"
import type { Session } from "../../../services/sessions.ts"
import { TurnLimits } from "../../../services/turn-limits.ts"
import { correctPrompt } from "../../quirks/code-companion.ts"
import { invalidParams, type ProtocolError } from "../../rpc/errors.ts"
import type { Admission } from "../../rpc/peer.ts"
import { limitsIn, messageIdIn, turnIdIn } from "../meta.ts"
import { InSession, NoParams, PromptBlocks } from "../params.ts"
import {
  afterUpdates,
  holderMethod,
  type Method,
  sessionMethod,
  sessionNotification,
  type SessionRequest,
} from "./dispatch.ts"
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

/** The turn's id. What is kept for a turn is found by it, so a client may give it again only with the same message. */
const turnIdFor = (params: unknown, { journal, queued }: Session): Effect.Effect<string, ProtocolError> => {
  const given = turnIdIn(params)
  if (given === undefined) return newId
  const earlier =
    queued().find(({ turnId }) => turnId === given) ??
    journal.events.find((event) => event._tag === "Prompted" && event.turnId === given)
  const isSentAgain = earlier?.messageId !== undefined && earlier.messageId === messageIdIn(params)
  return earlier && !isSentAgain
    ? invalidParams(`This session already has a turn with the id ${given}.`)
    : Effect.succeed(given)
}

/** Is answered when the turn has ended. */
const startTurn = ({ call, atHolder }: SessionRequest, prompt: Prompt, shellLine?: string): Admission =>
  atHolder(
    Effect.fnUntraced(function* ({ session, client, frontEnd, feed, commands, unwrap }) {
      yield* commands.beforePrompt
      const { events } = session.journal
      const from = events.length
      const meant = yield* unwrap(correctPrompt(client.info?.name, prompt))
      const limits = limitsIn(call.params, yield* TurnLimits)
      const turnId = yield* turnIdFor(call.params, session)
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

export const TURN_METHODS: ReadonlyArray<Method> = [
  sessionMethod("session/prompt", PromptParams, ({ prompt }, request) => startTurn(request, prompt)),

  sessionMethod("_tandem/shell", ShellParams, ({ command }, request) =>
    startTurn(request, [{ type: "text", text: `!${command}` }], command),
  ),

  holderMethod("_session/steering", SteeringParams, (params, held) =>
    Effect.flatMap(
      held.session.steer(correctPrompt(held.client.info?.name, params.prompt), held.frontEnd, messageIdIn(params)),
      (isInjected) => afterUpdates(held, { outcome: isInjected ? "injected" : "promptRequired" }),
    ),
  ),

  holderMethod("_tandem/queued", NoParams, (_, held) =>
    afterUpdates(held, { messages: held.session.queued().flatMap(({ messageId }) => messageId ?? []) }),
  ),

  sessionNotification("session/cancel", InSession, (_, attachment) => attachment.cancel),
]
