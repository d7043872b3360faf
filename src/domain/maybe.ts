import { Schema } from "effect"

/** A field that people and clients leave out or set to null, meaning the same by both. */
export const maybe = <S extends Schema.Top>(schema: S): Schema.optional<Schema.NullOr<S>> =>
  Schema.optional(Schema.NullOr(schema))
