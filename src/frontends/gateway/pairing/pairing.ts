/** How a cookie comes to stand for a device. Devices and the link are kept by token, so a new token has none. */
import { Effect, Redacted, type Scope, Semaphore } from "effect"
import { randomHex } from "../../../domain/random.ts"
import { makePrivateFolder } from "../../../layers/system/syscalls.ts"
import type { Devices } from "../../../services/devices.ts"
import { Disk, type DiskError } from "../../../services/disk.ts"
import { Host } from "../../../services/host.ts"
import type { Headers } from "../guard.ts"
import { devicesFolder } from "../records.ts"
import { derive } from "../secrets.ts"
import type { GatewayToken } from "../token.ts"
import { deviceNameOf } from "./device-name.ts"
import { deviceFilesIn, deviceIdOf, watchDevices } from "./devices.ts"
import { pairingLinkIn } from "./pairing-link.ts"

type Secrets = ReadonlyArray<string>

export interface Pairing {
  /** Names the token's folder of devices. */
  readonly tag: string
  readonly devices: Devices["Service"]
  readonly newCode: Effect.Effect<string, DiskError>
  /** The secret that a valid code earns. It stands for no device until it is admitted. */
  readonly offer: (code: string) => Effect.Effect<string | undefined, DiskError>
  /** One of the secrets is on offer, or has just become a device. */
  readonly mayLoadPage: (secrets: Secrets) => Effect.Effect<boolean, DiskError>
  /** The id of the device that has one of the secrets. */
  readonly identify: (secrets: Secrets) => Effect.Effect<string | undefined, DiskError>
  /** The same, but an offer becomes a device, and uses its link up. */
  readonly admit: (secrets: Secrets, headers: Headers) => Effect.Effect<string | undefined, DiskError>
  /** For a browser that has the shared cookie, the secret of a new device that is its alone. */
  readonly ownSecretFor: (id: string, headers: Headers) => Effect.Effect<string | undefined, DiskError>
}

export const makePairing = Effect.fnUntraced(function* (
  { token, isNew }: Omit<GatewayToken, "source">,
  onPaired: (name: string) => Effect.Effect<void>,
): Effect.fn.Return<Pairing, never, Disk | Host | Scope.Scope> {
  const disk = yield* Disk
  const host = yield* Host
  const key = Redacted.value(token)
  const tag = derive(key, "devices").slice(0, 16)
  const folder = devicesFolder(host, tag)
  const files = yield* deviceFilesIn(folder)
  const link = yield* pairingLinkIn(folder)

  // Earlier releases gave every browser this one secret, and kept no record. So one device stands for all of them.
  const shared = derive(key, "cookie")
  const isFirstUse = (yield* disk.stat(folder)) === undefined
  if (isFirstUse && !isNew) yield* Effect.ignore(files.add(shared, "Any browser paired by an earlier release"))
  // A folder that cannot be made is reported with the first link, and the gateway still serves programs.
  yield* Effect.ignore(Effect.try(() => makePrivateFolder(folder)))
  const devices = yield* watchDevices(folder, files)
  const oneAtATime = yield* Semaphore.make(1)

  const add = (secret: string, headers: Headers): Effect.Effect<string, DiskError> => {
    const name = deviceNameOf(headers["user-agent"])
    return Effect.tap(devices.add(secret, name), onPaired(name))
  }
  const identify: Pairing["identify"] = (secrets) =>
    Effect.map(Effect.forEach(secrets, devices.identify), (ids) => ids.find((id) => id !== undefined))
  const offered = (secrets: Secrets): Effect.Effect<Secrets, DiskError> =>
    Effect.filter(secrets, (secret) => link.isOffered(secret, key))

  return {
    tag,
    devices,
    identify,
    newCode: link.renew,
    offer: (code) => link.offer(code, key),
    // A page loads its files while it connects, and must not be caught between being offered and being a device.
    mayLoadPage: (secrets) =>
      oneAtATime.withPermit(
        Effect.zipWith(offered(secrets), identify(secrets), (offers, id) => offers.length > 0 || id !== undefined),
      ),
    admit: Effect.fnUntraced(
      function* (secrets, headers) {
        const id = yield* identify(secrets)
        const [secret] = id === undefined ? yield* offered(secrets) : []
        return secret === undefined ? id : yield* Effect.andThen(link.useUp, add(secret, headers))
      },
      Effect.uninterruptible,
      (admission) => oneAtATime.withPermit(admission),
    ),
    ownSecretFor: (id, headers) =>
      id === deviceIdOf(shared) ? Effect.tap(randomHex(64), (secret) => add(secret, headers)) : Effect.undefined,
  }
})
