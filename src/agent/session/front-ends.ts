/** Who is attached to a session, and the questions that are open to them. */
import { Deferred, Effect, FiberSet, Layer, type Scope, Semaphore } from "effect"
import { newId } from "../../domain/random.ts"
import type { OpenQuestion } from "../../domain/session/activity.ts"
import { EditorTimeouts } from "../../services/editor-timeouts.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { FrontEnds, type QuestionListener, type QuestionSummary } from "../../services/session/front-ends.ts"
import { Journal } from "../../services/session/journal.ts"

const make = Effect.gen(function* () {
  const { questionMs } = yield* EditorTimeouts
  const { report, state } = yield* Journal
  const asking = yield* Semaphore.make(1)
  /** Each member, with what completes when it leaves. */
  const members = new Map<FrontEnd, Deferred.Deferred<void>>()
  /** For each open question, how to put it to a newcomer. */
  const openQuestions = new Map<OpenQuestion, (newcomer: FrontEnd) => Effect.Effect<void>>()
  const listeners = new Set<QuestionListener>()

  /** A background command's question can outlast its turn. */
  const reportActivity = Effect.suspend(() => {
    const question = [...openQuestions.keys()].at(-1)
    return question ? report("waiting", question) : report(state().turn ? "running" : "idle")
  })

  const join = Effect.fnUntraced(function* (frontEnd: FrontEnd) {
    const left = yield* Deferred.make<void>()
    const missed = yield* Effect.acquireRelease(
      Effect.sync(() => {
        members.set(frontEnd, left)
        return [...openQuestions.values()]
      }),
      () =>
        Effect.suspend(() => {
          members.delete(frontEnd)
          return Deferred.succeed(left, undefined)
        }),
    )
    yield* Effect.forEach(missed, (put) => put(frontEnd), { discard: true })
  })

  const poll = Effect.fnUntraced(
    function* <A>(
      prompter: FrontEnd,
      summary: QuestionSummary,
      ask: (frontEnd: FrontEnd) => Effect.Effect<A | undefined> | undefined,
    ) {
      const question = { id: yield* newId, title: summary.title }
      const answer = yield* Deferred.make<A | undefined>()
      const undecided = yield* FiberSet.make()

      const put = (frontEnd: FrontEnd): Effect.Effect<void> => {
        const [asked, left] = [ask(frontEnd), members.get(frontEnd)]
        if (!asked || !left) return Effect.void
        return asked.pipe(
          Effect.catchDefect((defect) => Effect.as(Effect.logError("A front end failed to ask", defect), undefined)),
          Effect.flatMap((given) =>
            given !== undefined || frontEnd.id === prompter.id ? Deferred.succeed(answer, given) : Effect.void,
          ),
          Effect.raceFirst(Deferred.await(left)),
          FiberSet.run(undecided),
          Effect.asVoid,
        )
      }

      const present = yield* Effect.acquireRelease(
        Effect.sync(() => {
          openQuestions.set(question, put)
          return [...members.keys()]
        }),
        () =>
          Effect.andThen(
            Effect.sync(() => openQuestions.delete(question)),
            reportActivity,
          ),
      )
      yield* reportActivity
      yield* Effect.forEach(present, put, { discard: true })
      yield* Effect.forEach(listeners, (listener) => listener(summary), { discard: true })
      // A prompter that can be asked may only have lost its connection, so its question waits for whoever comes.
      if (ask(prompter) === undefined)
        yield* Effect.forkScoped(Effect.andThen(FiberSet.awaitEmpty(undecided), Deferred.succeed(answer, undefined)))
      return yield* Deferred.await(answer)
    },
    Effect.scoped,
    Effect.timeoutOrElse({ duration: questionMs, orElse: () => Effect.undefined }),
  )

  const onQuestion = (listener: QuestionListener): Effect.Effect<void, never, Scope.Scope> =>
    Effect.asVoid(
      Effect.acquireRelease(
        Effect.sync(() => listeners.add(listener)),
        () => Effect.sync(() => listeners.delete(listener)),
      ),
    )

  return FrontEnds.of({ members: () => [...members.keys()], join, poll, onQuestion, oneAtATime: asking.withPermits(1) })
})

export const attachedFrontEnds: Layer.Layer<FrontEnds, never, EditorTimeouts | Journal> = Layer.effect(FrontEnds, make)
