/** One alert, encrypted and signed for one subscription, and posted to its push service. No redirect is followed. */
import { Data, Effect, Schedule } from "effect"
import { generateRequestDetails } from "web-push"
import { digest } from "../../../domain/digest.ts"
import { PUSH_LIFE_MS, PUSH_TIMEOUT_MS } from "../../../domain/limits.ts"
import type { Subscription } from "../../../domain/push.ts"
import { messageOf } from "../../../domain/text.ts"
import { httpRequest } from "../../../layers/system/http-request.ts"
import type { Environment } from "../../../services/host.ts"
import type { Alert } from "./alerts.ts"

export { generateVAPIDKeys as generateKeys } from "web-push"

const RETRIES = 3
const FIRST_PAUSE_MS = 1000

class DeliveryError extends Data.TaggedError("DeliveryError")<{
  readonly reason: "gone" | "refused" | "unavailable"
  readonly message: string
}> {}

export interface Sender {
  readonly publicKey: string
  readonly privateKey: string
  /** Whom the push service can turn to. */
  readonly subject: string
}

const reasonFor = (status: number): DeliveryError["reason"] => {
  if (status === 404 || status === 410) return "gone"
  return status === 429 || status >= 500 ? "unavailable" : "refused"
}

export const deliver = Effect.fnUntraced(
  function* (alert: Alert, subscription: Subscription, vapidDetails: Sender, env: Environment) {
    // For a device that is offline, the service keeps only the latest alert of each topic.
    const topic = digest(alert.sessionId).slice(0, 32)
    const options = { vapidDetails, topic, TTL: PUSH_LIFE_MS / 1000, urgency: "high" } as const
    const { method, body, ...details } = yield* Effect.try({
      try: () => generateRequestDetails(subscription, JSON.stringify(alert), options),
      catch: (error) => new DeliveryError({ reason: "refused", message: messageOf(error) }),
    })
    const headers = Object.fromEntries(Object.entries(details.headers).map(([name, value]) => [name, String(value)]))
    const request = { method, headers, body, env, redirectsLeft: 0, atMostOnce: true }
    const response = yield* Effect.tryPromise({
      try: (signal) => httpRequest(new URL(subscription.endpoint), { ...request, signal }),
      catch: (error) => new DeliveryError({ reason: "unavailable", message: messageOf(error) }),
    })
    const status = response.destroy().statusCode ?? 0
    if (status >= 300) return yield* new DeliveryError({ reason: reasonFor(status), message: `it answered ${status}` })
    return undefined
  },
  Effect.timeoutOrElse({
    duration: PUSH_TIMEOUT_MS,
    orElse: () => Effect.fail(new DeliveryError({ reason: "unavailable", message: "it did not answer" })),
  }),
  Effect.retry({
    while: ({ reason }) => reason === "unavailable",
    schedule: Schedule.exponential(FIRST_PAUSE_MS, 4),
    times: RETRIES,
  }),
)
