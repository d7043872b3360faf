import { Deferred, Effect, type Scope } from "effect"
import type { FrontEnd } from "../../services/front-end.ts"
import type { Audience, Journal } from "../../services/turn.ts"

/** `report` hears whether any question is open. */
export const makeAudience = (timeoutMs: number, report: Journal["report"]): Audience => {
  /** Each member, with what completes when it leaves. */
  const leaving = new Map<FrontEnd, Deferred.Deferred<void>>()
  const members = new Set<FrontEnd>()
  const openQuestions = new Set<(newcomer: FrontEnd) => Effect.Effect<void>>()

  const join = (frontEnd: FrontEnd): Effect.Effect<void, never, Scope.Scope> =>
    Effect.acquireRelease(
      Effect.sync(() => {
        const left = Deferred.makeUnsafe<void>()
        leaving.set(frontEnd, left)
        members.add(frontEnd)
        return { left, missed: [...openQuestions] }
      }),
      ({ left }) =>
        Effect.suspend(() => {
          leaving.delete(frontEnd)
          members.delete(frontEnd)
          return Deferred.succeed(left, undefined)
        }),
    ).pipe(Effect.flatMap(({ missed }) => Effect.forEach(missed, (put) => put(frontEnd), { discard: true })))

  const poll = <A>(
    prompter: FrontEnd,
    ask: (frontEnd: FrontEnd) => Effect.Effect<A | undefined> | undefined,
  ): Effect.Effect<A | undefined> =>
    Effect.gen(function* () {
      const scope = yield* Effect.scope
      const answer = yield* Deferred.make<A | undefined>()
      // A prompter that can be asked may have lost its connection, so its question waits for whoever comes.
      const waitsForNewcomers = ask(prompter) !== undefined
      // The extra one stands for the asking itself, so that the count cannot run out before everyone has been asked.
      let unanswered = 1

      const oneLess = Effect.suspend(() => {
        unanswered--
        return unanswered === 0 && !waitsForNewcomers ? Deferred.succeed(answer, undefined) : Effect.void
      })
      const put = (frontEnd: FrontEnd): Effect.Effect<void> => {
        const [asked, left] = [ask(frontEnd), leaving.get(frontEnd)]
        if (!asked || !left) return Effect.void
        unanswered++
        return asked.pipe(
          Effect.catchDefect((defect) => Effect.as(Effect.logError("A front end failed to ask", defect), undefined)),
          Effect.flatMap((given) =>
            given !== undefined || frontEnd.id === prompter.id ? Deferred.succeed(answer, given) : Effect.void,
          ),
          Effect.raceFirst(Deferred.await(left)),
          Effect.andThen(oneLess),
          Effect.forkIn(scope),
          Effect.asVoid,
        )
      }

      const present = yield* Effect.acquireRelease(
        Effect.sync(() => {
          openQuestions.add(put)
          return [...members]
        }),
        () =>
          Effect.suspend(() => {
            openQuestions.delete(put)
            return report(openQuestions.size > 0 ? "waiting" : "running")
          }),
      )
      yield* report("waiting")
      yield* Effect.forEach(present, put, { discard: true })
      yield* oneLess
      return yield* Deferred.await(answer)
    }).pipe(Effect.scoped, Effect.timeoutOrElse({ duration: timeoutMs, orElse: () => Effect.succeed(undefined) }))

  return { members, join, poll }
}
