/** Tells a model that it is repeating itself, and then stops it. */
import { Effect } from "effect"
import { STOP_AT_REPEATS, WARN_AT_REPEATS } from "../../domain/limits.ts"
import { type Answered, makeRepeatCounter } from "../../domain/model/repeats.ts"
import { notice } from "../../domain/session/events.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Jobs } from "../../services/session/jobs.ts"
import { type Conversation, record, remind } from "../../services/turn/conversation.ts"

/** Takes each step's calls, and says whether the turn must end. */
export type LoopGuard = (step: ReadonlyArray<Answered>) => Effect.Effect<boolean, StoreError, Conversation | Jobs>

export const makeLoopGuard = (): LoopGuard => {
  const countRepeats = makeRepeatCounter()
  return Effect.fnUntraced(function* (step) {
    // Asking after a job is waiting, for as long as there is one to wait for.
    const isWaiting = (yield* Jobs).running().length > 0
    const times = countRepeats(step.filter(({ call }) => !(isWaiting && call.name === "job")))
    if (times < WARN_AT_REPEATS) return false
    if (times < STOP_AT_REPEATS) {
      const text = `You have repeated the same call ${times} times, with the same result. Do something else, or say what blocks you.`
      return yield* Effect.as(remind(text), false)
    }
    yield* record(
      notice("warning", `The model was stopped: it made the same call ${times} times, with the same result.`),
    )
    return true
  })
}
