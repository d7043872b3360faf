/** A session's turns, one at a time. Each is a fiber that the session owns, so it outlasts whoever waits for it. */
import { Cause, Context, Effect, Exit, Fiber, type Scope } from "effect"
import type { Prompt } from "../../domain/prompt.ts"
import { newId } from "../../domain/random.ts"
import { notice, StopReason } from "../../domain/session/events.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"
import { Journal } from "../../services/session/journal.ts"
import type { Session, TurnError, TurnOptions } from "../../services/sessions.ts"
import { Inbox, wasTaken } from "./steering.ts"

export interface TurnRequest extends TurnOptions {
  readonly turnId: string
  readonly prompt: Prompt
  readonly prompter: FrontEnd
}

export interface TurnQueue extends Pick<Session, "submit" | "steer" | "queued" | "cancel"> {
  /** Stops the turns of one front end, and waits until they have ended. */
  readonly stopAllOf: (prompter: FrontEnd) => Effect.Effect<void>
}

type TurnFiber = Fiber.Fiber<StopReason, TurnError>

/** Undefined for a turn that failed. */
export const stopOf = <E>(exit: Exit.Exit<StopReason, E>): StopReason | undefined => {
  if (Exit.isSuccess(exit)) return exit.value
  return Cause.hasInterruptsOnly(exit.cause) ? "cancelled" : undefined
}

/** The last is stopped first, so that no queued turn starts on its way out. */
const stop = (turns: ReadonlyArray<TurnFiber>): Effect.Effect<void> =>
  Effect.sync(() => turns.toReversed().forEach((fiber) => fiber.interruptUnsafe()))

/** Each turn calls `retain`, which keeps the session open until it has ended. Closing the scope stops them all. */
export const makeTurnQueue = Effect.fnUntraced(function* (
  run: (request: TurnRequest) => Effect.Effect<StopReason, TurnError>,
  retain: () => () => void,
): Effect.fn.Return<TurnQueue, never, FrontEnds | Inbox | Journal | Scope.Scope> {
  const frontEnds = yield* FrontEnds
  const inbox = yield* Inbox
  const journal = yield* Journal
  /** In order: the first runs, and each of the others waits for all before it. */
  const queue = new Map<TurnFiber, TurnRequest>()
  const turnsOf = (from: FrontEnd): Array<TurnFiber> =>
    [...queue].flatMap(([fiber, { prompter }]) => (prompter.id === from.id ? [fiber] : []))

  const sayHolderLeft = Effect.ignore(
    journal.append([notice("warning", "The turn was interrupted: its session or the process behind it is closing.")]),
  )
  yield* Effect.addFinalizer(() =>
    Effect.andThen(queue.size > 0 ? sayHolderLeft : Effect.void, Fiber.interruptAll([...queue.keys()].toReversed())),
  )

  /** One synchronous step, so that turns start in the order in which they took their places. */
  const enqueue = (request: TurnRequest, caller: Context.Context<never>): TurnFiber => {
    const release = retain()
    const earlier = Effect.andThen(Effect.yieldNow, Fiber.awaitAll([...queue.keys()]))
    // Only once the earlier turns have ended is it certain whether one of them took the same message.
    const runOnce = (): Effect.Effect<StopReason, TurnError> =>
      wasTaken(journal.events, request.messageId) ? Effect.succeed("end_turn") : run(request)
    const fiber = Effect.runForkWith(caller)(Effect.andThen(earlier, runOnce))
    queue.set(fiber, request)
    fiber.addObserver(() => {
      queue.delete(fiber)
      release()
    })
    return fiber
  }

  return {
    submit: Effect.fnUntraced(function* (prompt, prompter, turnId, options) {
      const fiber = enqueue({ ...options, prompt, prompter, turnId: turnId ?? (yield* newId) }, yield* Effect.context())
      return {
        result: Effect.flatMap(Fiber.await(fiber), (exit) =>
          stopOf(exit) === "cancelled" ? Exit.succeed("cancelled") : exit,
        ),
        cancel: stop([fiber]),
        abandon: Effect.suspend(() =>
          Effect.andThen(frontEnds.members().length > 1 ? sayHolderLeft : Effect.void, stop([fiber])),
        ),
      }
    }),
    steer: Effect.fnUntraced(function* (prompt, from, messageId) {
      while (!(yield* inbox.post(prompt, from, messageId))) {
        const [turn] = queue.keys()
        if (turn === undefined) return false
        // The turn is just starting or just ending.
        yield* Effect.race(inbox.opened, Fiber.await(turn))
      }
      return true
    }),
    queued: () => [...queue.values()],
    cancel: (by) =>
      Effect.suspend(() => {
        const [running] = queue.keys()
        return stop(running ? [running, ...turnsOf(by)] : [])
      }),
    stopAllOf: (prompter) => Effect.suspend(() => Fiber.interruptAll(turnsOf(prompter).toReversed())),
  }
})
