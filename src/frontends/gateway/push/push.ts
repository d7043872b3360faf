/**
 * The gateway's Web Push. Until a device has subscribed it watches nothing and loads nothing. Only a device that is paired
 * at that moment is sent an alert, and each is sent its own, so that a slow service delays no other.
 */
import { Config, Effect, Schema, type Scope, Semaphore } from "effect"
import { PUSH_WAIT_MS } from "../../../domain/limits.ts"
import { join } from "../../../domain/path.ts"
import { endpointFault, Subscription } from "../../../domain/push.ts"
import { isLoopback } from "../../../layers/system/loopback.ts"
import type { Device } from "../../../services/devices.ts"
import { Disk, type DiskError } from "../../../services/disk.ts"
import { Host } from "../../../services/host.ts"
import { Push, PushError } from "../../../services/push.ts"
import { Redactor } from "../../../services/redactor.ts"
import { Sessions } from "../../../services/sessions.ts"
import { jsonFile, type JsonFile } from "../json-file.ts"
import { subscriptionPath } from "../pairing/devices.ts"
import type { Pairing } from "../pairing/pairing.ts"
import { devicesFolder } from "../records.ts"
import { type Alert, type AlertOptions, raiseAlerts } from "./alerts.ts"
import { makePresence } from "./presence.ts"

const PushKeys = Schema.Struct({ publicKey: Schema.String, privateKey: Schema.String })

/** Apple refuses a subject on localhost. */
const subjectFor = (url: URL | undefined): string =>
  url?.protocol === "https:" && !isLoopback(url.hostname) ? url.origin : "mailto:tandem@example.com"

const originsIn = (list: string): ReadonlyArray<string> =>
  list.split(/[\s,]+/).flatMap((entry) => (URL.canParse(entry) ? [new URL(entry).origin] : []))

const asPushError = Effect.mapError(({ message }: { readonly message: string }) => new PushError({ message }))

const loadDelivery = Effect.promise(() => import("./deliver.ts"))

interface Subscriber {
  readonly device: Device
  readonly subscription: Subscription
}

export const makePush = Effect.fnUntraced(function* (
  { devices, tag }: Pairing,
  publicUrl: URL | undefined,
): Effect.fn.Return<Push["Service"], Config.ConfigError, Disk | Host | Redactor | Scope.Scope | Sessions> {
  const disk = yield* Disk
  const host = yield* Host
  const redactor = yield* Redactor
  const sessions = yield* Sessions
  const scope = yield* Effect.scope
  const origins = originsIn(yield* Config.withDefault(Config.String("TANDEM_PUSH_ORIGINS"), ""))
  const waitMs = yield* Config.withDefault(Config.Int("TANDEM_PUSH_WAIT_MS"), PUSH_WAIT_MS)
  const folder = devicesFolder(host, tag)
  /** If it is lost, new keys are made, and each browser subscribes anew when it next connects. */
  const keysFile = jsonFile(disk, join(folder, "push-keys"), PushKeys)
  const subscriptionFile = (device: string): JsonFile<Subscription> =>
    jsonFile(disk, subscriptionPath(folder, device), Subscription)
  const presence = makePresence()
  const oneAtATime = yield* Semaphore.make(1)

  const keys = Effect.gen(function* () {
    const stored = yield* keysFile.read
    const pair = stored ?? (yield* loadDelivery).generateKeys()
    redactor.conceal(pair.privateKey)
    if (!stored) yield* keysFile.write(pair)
    return pair
  }).pipe(oneAtATime.withPermit)

  const subscribers: Effect.Effect<ReadonlyArray<Subscriber>, DiskError> = Effect.gen(function* () {
    const found: Array<Subscriber> = []
    for (const device of yield* devices.list) {
      const subscription = yield* subscriptionFile(device.id).read
      if (subscription) found.push({ device, subscription })
    }
    return found
  })

  const dropEndpoint = Effect.fnUntraced(function* (endpoint: string, exceptDevice?: string) {
    for (const { device, subscription } of yield* subscribers)
      if (subscription.endpoint === endpoint && device.id !== exceptDevice) yield* subscriptionFile(device.id).remove
  })

  const sendTo = Effect.fnUntraced(
    function* ({ device, subscription }: Subscriber, alert: Alert) {
      // It may have been stored while other origins were trusted.
      const fault = endpointFault(subscription.endpoint, origins)
      if (fault) return yield* new PushError({ message: fault })
      const { deliver } = yield* loadDelivery
      return yield* deliver(alert, subscription, { ...(yield* keys), subject: subjectFor(publicUrl) }, host.env).pipe(
        Effect.catchIf(
          ({ reason }) => reason === "gone",
          () => dropEndpoint(subscription.endpoint),
        ),
        Effect.raceFirst(devices.untilSignedOut(device.id)),
      )
    },
    (sending, { device }) =>
      Effect.catch(sending, ({ message }) => Effect.logError(`The push to ${device.name} failed: ${message}`)),
  )

  const send: AlertOptions["send"] = (alert, exceptDevices) =>
    subscribers.pipe(
      Effect.map((all) => all.filter(({ device }) => !exceptDevices.includes(device.id))),
      Effect.flatMap(Effect.forEach((one) => sendTo(one, alert), { concurrency: "unbounded", discard: true })),
      Effect.ignore({ log: "Error" }),
    )

  const startAlerts = yield* Effect.cached(
    raiseAlerts(sessions.changes, { presence, waitMs, send }).pipe(
      Effect.ignoreCause({ log: "Error" }),
      Effect.forkIn(scope, { startImmediately: true }),
    ),
  )
  if ((yield* Effect.orElseSucceed(subscribers, () => [])).length > 0) yield* startAlerts

  return Push.of({
    publicKey: asPushError(Effect.map(keys, ({ publicKey }) => publicKey)),
    subscribe: Effect.fnUntraced(function* (device, subscription) {
      const fault = endpointFault(subscription.endpoint, origins)
      if (fault) return yield* new PushError({ message: fault })
      // A browser that is paired again keeps its subscription.
      yield* dropEndpoint(subscription.endpoint, device)
      yield* subscriptionFile(device).write(subscription)
      return yield* Effect.asVoid(Effect.uninterruptible(startAlerts))
    }, asPushError),
    unsubscribe: (device) => asPushError(subscriptionFile(device).remove),
    notePage: presence.note,
  })
})
