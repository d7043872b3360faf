/** For the parts of a message where anything unexpected just means "no", such as capabilities and token counts. */
import { Effect, Schema } from "effect"

/** An optional field that counts as absent when it has any other shape. */
export const lenient = <S extends Schema.Top>(
  schema: S,
): Schema.middlewareDecoding<Schema.optional<S>, S["DecodingServices"]> =>
  Schema.optional(schema).pipe(Schema.catchDecoding(() => Effect.succeedNone))
