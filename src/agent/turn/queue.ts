/** A session's turns, one at a time. Each is a fiber of the session's own, so it outlasts whoever waits for it. */
import { Effect, Exit, Fiber, type Scope } from "effect"
import type { Prompt } from "../../domain/prompt.ts"
import { notice, type StopReason } from "../../domain/session/events.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import type { Session, SubmittedTurn, TurnError } from "../../services/sessions.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import type { SessionParts } from "../../services/turn.ts"
import { makeInbox } from "./steering.ts"
import type { Surroundings } from "./turn-config.ts"
import { runTurn, stopOf } from "./turn.ts"

export interface TurnQueue extends Pick<Session, "submit" | "steer" | "cancel"> {
  /** Stops the turns of one front end, and waits until they have ended. */
  readonly stopAllOf: (prompter: FrontEnd) => Effect.Effect<void>
}

/** Each turn calls `retain`, which keeps the session open until it has ended. Closing the scope stops them all. */
export const makeTurnQueue = Effect.fnUntraced(function* (
  session: SessionParts,
  surroundings: Surroundings,
  retain: () => () => void,
): Effect.fn.Return<TurnQueue, never, AgentServices | Scope.Scope> {
  const services = yield* Effect.context<AgentServices>()
  const { journal, audience } = session
  const inbox = makeInbox(journal)
  /** In order: the first runs, and each of the others waits for all before it. */
  const queue = new Map<Fiber.Fiber<StopReason, TurnError>, FrontEnd>()
  const turnsOf = (from: FrontEnd): Array<Fiber.Fiber<StopReason, TurnError>> =>
    [...queue].flatMap(([fiber, prompter]) => (prompter.id === from.id ? [fiber] : []))
  const stop = (turns: ReadonlyArray<Fiber.Fiber<unknown, unknown>>): Effect.Effect<void> =>
    Effect.sync(() => turns.toReversed().forEach((fiber) => fiber.interruptUnsafe()))

  const sayHolderLeft = Effect.ignore(
    journal.record([notice("warning", "The turn was interrupted: its session or the process behind it is closing.")]),
  )

  const submit = (prompt: Prompt, from: FrontEnd): Effect.Effect<SubmittedTurn> =>
    Effect.sync(() => {
      const queued = Effect.andThen(
        Fiber.awaitAll([...queue.keys()]),
        runTurn(session, surroundings, inbox, prompt, from),
      )
      const release = retain()
      const fiber = Effect.runForkWith(services)(Effect.andThen(Effect.yieldNow, queued))
      queue.set(fiber, from)
      fiber.addObserver(() => {
        queue.delete(fiber)
        release()
      })
      return {
        result: Effect.flatMap(Fiber.await(fiber), (exit) =>
          stopOf(exit) === "cancelled" ? Exit.succeed("cancelled") : exit,
        ),
        cancel: stop([fiber]),
        abandon: Effect.suspend(() =>
          Effect.andThen(audience.members.size > 1 ? sayHolderLeft : Effect.void, stop([fiber])),
        ),
      }
    })
  yield* Effect.addFinalizer(() =>
    Effect.andThen(queue.size > 0 ? sayHolderLeft : Effect.void, Fiber.interruptAll([...queue.keys()].toReversed())),
  )

  return {
    submit,
    steer: Effect.fnUntraced(function* (prompt, from) {
      while (!(yield* inbox.post(prompt, from))) {
        const [turn] = queue.keys()
        if (turn === undefined) return false
        // A turn is just starting or just ending.
        yield* Effect.timeoutOption(Fiber.await(turn), 1)
      }
      return true
    }),
    cancel: (by) =>
      Effect.suspend(() => {
        const [running] = queue.keys()
        return stop(running ? [running, ...turnsOf(by)] : [])
      }),
    stopAllOf: (prompter) => Effect.suspend(() => Fiber.interruptAll(turnsOf(prompter).toReversed())),
  }
})
