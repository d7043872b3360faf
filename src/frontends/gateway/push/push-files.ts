/** The gateway's keys for Web Push and each device's subscription, as private files among those of the devices. */
import { Effect, Option, Schema } from "effect"
import { MAX_CONFIG_BYTES } from "../../../domain/limits.ts"
import { join } from "../../../domain/path.ts"
import { Subscription } from "../../../domain/push.ts"
import { Disk, type DiskError } from "../../../services/disk.ts"
import { subscriptionPath } from "../pairing/devices.ts"

const PushKeys = Schema.Struct({ publicKey: Schema.String, privateKey: Schema.String })
export type PushKeys = typeof PushKeys.Type

export interface PushFiles {
  /** A damaged file counts as absent. A browser then subscribes anew when it next connects. */
  readonly keys: Effect.Effect<PushKeys | undefined, DiskError>
  readonly setKeys: (keys: PushKeys) => Effect.Effect<void, DiskError>
  readonly subscriptionOf: (device: string) => Effect.Effect<Subscription | undefined, DiskError>
  readonly subscribe: (device: string, subscription: Subscription) => Effect.Effect<void, DiskError>
  readonly unsubscribe: (device: string) => Effect.Effect<void, DiskError>
}

export const pushFilesIn = Effect.fnUntraced(function* (folder: string): Effect.fn.Return<PushFiles, never, Disk> {
  const disk = yield* Disk
  const keysPath = join(folder, "push-keys")
  const read = <A>(path: string, schema: Schema.Codec<A>): Effect.Effect<A | undefined, DiskError> =>
    Effect.map(disk.read(path, MAX_CONFIG_BYTES), (bytes) =>
      Option.getOrUndefined(Schema.decodeUnknownOption(Schema.fromJsonString(schema))(new TextDecoder().decode(bytes))),
    )
  const write = (path: string, value: object): Effect.Effect<void, DiskError> =>
    disk.writePrivate(path, `${JSON.stringify(value)}\n`)

  return {
    keys: read(keysPath, PushKeys),
    setKeys: (keys) => write(keysPath, keys),
    subscriptionOf: (device) => read(subscriptionPath(folder, device), Subscription),
    subscribe: (device, subscription) => write(subscriptionPath(folder, device), subscription),
    unsubscribe: (device) => disk.remove(subscriptionPath(folder, device)),
  }
})
