/** When a request that failed is made again. Each wait is announced to the user. */
import { Duration, Effect, Schedule } from "effect"
import { MAX_BACKOFF_MS, MAX_MODEL_RETRIES, MAX_OUTAGE_RETRIES, MAX_RETRY_WAIT_MS } from "../../domain/limits.ts"
import { ModelError } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { type Conversation, record } from "../../services/turn/conversation.ts"

const FIRST_BACKOFF_MS = 500

type AttemptError = ModelError | StoreError

const secondsIn = (millis: number): number => Math.ceil(millis / 1000)

const retriesFor = (error: AttemptError): number => {
  if (error._tag !== "ModelError" || error.reason !== "transient") return 0
  return error.mayLast ? MAX_OUTAGE_RETRIES : MAX_MODEL_RETRIES
}

const askedWaitMs = (error: AttemptError): number => (error._tag === "ModelError" && error.retryAfterMs) || 0

/** The waits double. One that the API asks for is kept if it is longer: a short one must not use the retries up. */
const schedule = Schedule.exponential(FIRST_BACKOFF_MS).pipe(
  Schedule.jittered,
  Schedule.setInputType<AttemptError>(),
  Schedule.while(({ input, attempt }) => attempt <= retriesFor(input)),
  Schedule.modifyDelay(({ input, duration }) =>
    Effect.succeed(Math.max(askedWaitMs(input), Math.min(Duration.toMillis(duration), MAX_BACKOFF_MS))),
  ),
  Schedule.tap(({ input, duration, attempt }) => {
    const wait = secondsIn(Duration.toMillis(duration))
    const text = `${input.message} Retrying in ${wait} s (${attempt} of ${retriesFor(input)}).`
    return record({ _tag: "Noticed", severity: "warning", text, about: "retry" })
  }),
)

const refuseLongWait = (error: AttemptError): AttemptError =>
  retriesFor(error) > 0 && askedWaitMs(error) > MAX_RETRY_WAIT_MS
    ? new ModelError({
        reason: "fatal",
        message: `${error.message} It asks for a wait of ${secondsIn(askedWaitMs(error))} s.`,
      })
    : error

export const withRetries = <A, R>(
  attempt: Effect.Effect<A, AttemptError, R>,
): Effect.Effect<A, AttemptError, R | Conversation> => Effect.retry(Effect.mapError(attempt, refuseLongWait), schedule)
