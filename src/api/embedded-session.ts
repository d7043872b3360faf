/** An open session as a program uses it, with no protocol in between. */
import { Effect, Option, Stream } from "effect"
import type { Prompt } from "../domain/prompt.ts"
import { newId, randomHex } from "../domain/random.ts"
import { deltasOf, isDelta, type SessionEvent } from "../domain/session/events.ts"
import { Options } from "../domain/session/options.ts"
import type { FrontEnd, PermissionQuestion } from "../services/front-end.ts"
import { StoreError } from "../services/session-store.ts"
import type { Session, TurnError } from "../services/sessions.ts"

/** Decides a call that needs permission. */
export type Approve = (question: Pick<PermissionQuestion, "call" | "diff">) => Effect.Effect<boolean>

export interface EmbeddedSession {
  readonly id: string
  /** Runs one turn, and gives its events from `Prompted` to `TurnEnded`. Leaving the stream early cancels the turn. */
  readonly prompt: (prompt: string | Prompt) => Stream.Stream<SessionEvent, TurnError>
}

export interface SessionHandle extends EmbeddedSession {
  /** Puts a message into the running turn, for the model's next step. False when no turn is running. */
  readonly steer: (prompt: string | Prompt) => Effect.Effect<boolean, StoreError>
  /** Stops the running turn and those that this handle has queued. Their streams end as usual. */
  readonly cancel: Effect.Effect<void>
  /** The mode, model and effort. */
  readonly options: Effect.Effect<Options>
  /** It takes effect at the next step, even in a running turn. */
  readonly configure: (change: Partial<Options>) => Effect.Effect<void, StoreError>
  /** Every event so far. */
  readonly history: Stream.Stream<SessionEvent, StoreError>
}

/** Fails closed: a bug in `approve` is logged, and rejects the call. */
const chooseWith =
  (approve: Approve): FrontEnd["choose"] =>
  (question) =>
    Effect.suspend(() => approve(question)).pipe(
      Effect.catchCause((cause) => Effect.as(Effect.logError("approve failed", cause), false)),
      Effect.map((yes) => ({ id: yes ? "allow" : "reject" })),
    )

const toPrompt = (prompt: string | Prompt): Prompt =>
  typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt

export const makeHandle = Effect.fnUntraced(function* (
  session: Session,
  approve: Approve | undefined,
): Effect.fn.Return<SessionHandle> {
  const { events, reach, state, withContents } = session.journal
  const program: FrontEnd = { id: yield* randomHex(16), unattended: false, choose: approve && chooseWith(approve) }
  const whole = Stream.flatMap((event: SessionEvent): Stream.Stream<SessionEvent, StoreError> =>
    isDelta(event)
      ? Stream.fromIterable(deltasOf(event).map((text) => ({ ...event, text, parts: undefined })))
      : Stream.fromEffect(withContents(event)),
  )

  const run = Effect.fnUntraced(function* (prompt: Prompt) {
    // The program is attached only while it has a turn, so it is not asked about the turns of others.
    const frontEnd = { ...program }
    yield* session.frontEnds.join(frontEnd)
    const turnId = yield* newId
    const start = events.length
    const turn = yield* Effect.acquireRelease(session.submit(prompt, frontEnd, turnId), ({ cancel, result }) =>
      Effect.andThen(cancel, Effect.ignore(result)),
    )
    const log = Stream.paginate(start, (from) =>
      Effect.map(Effect.raceFirst(reach(from), Effect.ignore(turn.result)), () => [
        events.slice(from),
        events.length > from ? Option.some(events.length) : Option.none(),
      ]),
    )
    return log.pipe(
      Stream.dropWhile((event) => event._tag !== "Prompted" || event.turnId !== turnId),
      Stream.takeUntil((event) => event._tag === "TurnEnded"),
      whole,
      Stream.concat(Stream.fromEffectDrain(turn.result)),
    )
  })

  return {
    id: session.id,
    prompt: (prompt) => Stream.unwrap(run(toPrompt(prompt))),
    steer: (prompt) => session.steer(toPrompt(prompt), program),
    cancel: session.cancel(program),
    options: Effect.sync(() => state().options),
    configure: session.configure,
    history: Stream.suspend(() => whole(Stream.fromArray(events.filter(({ _tag }) => _tag !== "Unknown")))),
  }
})
