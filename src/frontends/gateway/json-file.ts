/** The gateway's small private files. One that is damaged counts as absent. */
import { Effect, Option, Schema } from "effect"
import { type Disk, type DiskError, readText } from "../../services/disk.ts"

export interface JsonFile<A> {
  readonly read: Effect.Effect<A | undefined, DiskError>
  readonly write: (value: A) => Effect.Effect<void, DiskError>
  readonly remove: Effect.Effect<void, DiskError>
}

export const jsonFile = <A>(disk: Disk["Service"], path: string, schema: Schema.Codec<A>): JsonFile<A> => ({
  read: Effect.map(readText(disk, path), (text) =>
    Option.getOrUndefined(Schema.decodeUnknownOption(Schema.fromJsonString(schema))(text)),
  ),
  write: (value) => disk.writePrivate(path, `${JSON.stringify(value)}\n`),
  remove: disk.remove(path),
})
