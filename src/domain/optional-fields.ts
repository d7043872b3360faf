/** Optional fields, for schemas of what people and other programs write. */
import { Effect, Schema } from "effect"

/** A field that people and clients leave out or set to null, meaning the same by both. */
export const maybe = <S extends Schema.Top>(schema: S): Schema.optional<Schema.NullOr<S>> =>
  Schema.optional(Schema.NullOr(schema))

/** The same, with the words that an editor shows for it from a JSON Schema. */
export const described = <S extends Schema.Top>(schema: S, description: string): Schema.optional<Schema.NullOr<S>> =>
  Schema.optional(Schema.NullOr(schema).annotate({ description }))

/** A field that counts as absent when it has any other shape, for such things as capabilities and token counts. */
export const lenient = <S extends Schema.Top>(
  schema: S,
): Schema.middlewareDecoding<Schema.optional<S>, S["DecodingServices"]> =>
  Schema.optional(schema).pipe(Schema.catchDecoding(() => Effect.succeedNone))
