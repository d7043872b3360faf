/**
 * Paired browsers, as a file each that holds only a digest of the secret. The file is the sole authority and is never
 * rewritten, so any process signs a device out by removing it, whether or not a gateway runs.
 */
import { watch } from "node:fs"
import { Clock, Effect, Schema, type Scope, Stream, SubscriptionRef } from "effect"
import { DEVICE_LIFE_MS } from "../../../domain/limits.ts"
import { join } from "../../../domain/path.ts"
import type { Device, Devices } from "../../../services/devices.ts"
import { Disk, type DiskError } from "../../../services/disk.ts"
import { jsonFile } from "../json-file.ts"
import { digestOf, isSame } from "../secrets.ts"

const Stored = Schema.Struct({ digest: Schema.String, name: Schema.String, pairedAt: Schema.Finite })

const CHECK_MS = 5000

const ID = /^[0-9a-f]{12}$/
export const deviceIdOf = (secret: string): string => digestOf(secret).slice(0, 12)

export const subscriptionPath = (folder: string, id: string): string => join(folder, `${id}.push`)

export type DeviceFiles = Omit<Devices["Service"], "untilSignedOut">

export const deviceFilesIn = Effect.fnUntraced(function* (folder: string): Effect.fn.Return<DeviceFiles, never, Disk> {
  const disk = yield* Disk
  const pathOf = (id: string): string => join(folder, `${id}.json`)
  /** Apart from the record, so that marking a device as seen cannot bring it back. */
  const seenPathOf = (id: string): string => join(folder, `${id}.seen`)
  const remove = (id: string): Effect.Effect<void, DiskError> =>
    Effect.forEach([pathOf(id), seenPathOf(id), subscriptionPath(folder, id)], disk.remove, { discard: true })

  const read = Effect.fnUntraced(function* (id: string) {
    const stored = ID.test(id) ? yield* jsonFile(disk, pathOf(id), Stored).read : undefined
    const hasExpired = stored !== undefined && (yield* Clock.currentTimeMillis) > stored.pairedAt + DEVICE_LIFE_MS
    return hasExpired ? yield* Effect.as(remove(id), undefined) : stored
  })
  const isPaired: DeviceFiles["isPaired"] = (id) => Effect.map(read(id), (stored) => stored !== undefined)

  return {
    isPaired,
    list: Effect.gen(function* () {
      const devices: Array<Device> = []
      for (const file of yield* disk.list(folder)) {
        const id = file.replace(/\.json$/, "")
        const stored = yield* read(id)
        if (stored === undefined) continue
        const seen = yield* disk.stat(seenPathOf(id))
        devices.push({ id, name: stored.name, pairedAt: stored.pairedAt, seenAt: seen?.modifiedMs })
      }
      return devices.toSorted((a, b) => b.pairedAt - a.pairedAt)
    }),
    identify: (secret) => {
      const id = deviceIdOf(secret)
      return Effect.map(read(id), (stored) => (isSame(stored?.digest, digestOf(secret)) ? id : undefined))
    },
    add: Effect.fnUntraced(function* (secret, name) {
      const id = deviceIdOf(secret)
      const pairedAt = yield* Clock.currentTimeMillis
      yield* jsonFile(disk, pathOf(id), Stored).write({ digest: digestOf(secret), name, pairedAt })
      return id
    }),
    markSeen: (id) => Effect.ignore(disk.writePrivate(seenPathOf(id), "")),
    signOut: (id) => Effect.tap(isPaired(id), (wasPaired) => (wasPaired ? remove(id) : Effect.void)),
  }
})

/** Watches `folder`, which exists. Looking now and then as well finds an expiry, and covers for a watch that fails. */
export const watchDevices = Effect.fnUntraced(function* (
  folder: string,
  files: DeviceFiles,
): Effect.fn.Return<Devices["Service"], never, Scope.Scope> {
  const changes = yield* SubscriptionRef.make(0)
  const onChange = (): void => void Effect.runFork(SubscriptionRef.update(changes, (count) => count + 1))
  yield* Effect.acquireRelease(
    Effect.try(() => watch(folder, onChange).on("error", onChange)),
    (watcher) => Effect.sync(() => watcher.close()),
  ).pipe(Effect.ignore)

  return {
    ...files,
    untilSignedOut: (id) =>
      Stream.merge(SubscriptionRef.changes(changes), Stream.tick(CHECK_MS)).pipe(
        Stream.mapEffect(() => Effect.orElseSucceed(files.isPaired(id), () => true)),
        Stream.takeWhile((isPaired) => isPaired),
        Stream.runDrain,
      ),
  }
})
