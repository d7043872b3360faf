/** The gateway's small private files. One that is damaged counts as absent. */
import { Effect, Option, Schema } from "effect"
import { MAX_CONFIG_BYTES } from "../../domain/limits.ts"
import type { Disk, DiskError } from "../../services/disk.ts"

export interface JsonFile<A> {
  readonly read: Effect.Effect<A | undefined, DiskError>
  readonly write: (value: A) => Effect.Effect<void, DiskError>
  readonly remove: Effect.Effect<void, DiskError>
}

export const jsonFile = <A>(disk: Disk["Service"], path: string, schema: Schema.Codec<A>): JsonFile<A> => ({
  read: Effect.map(disk.read(path, MAX_CONFIG_BYTES), (bytes) =>
    Option.getOrUndefined(Schema.decodeUnknownOption(Schema.fromJsonString(schema))(new TextDecoder().decode(bytes))),
  ),
  write: (value) => disk.writePrivate(path, `${JSON.stringify(value)}\n`),
  remove: disk.remove(path),
})
