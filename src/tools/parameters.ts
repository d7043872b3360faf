/** The kinds of parameter that tools take. Every request carries their descriptions, so a name that says it all has none. */
import { Schema } from "effect"

export const text = (description: string): Schema.String => Schema.String.annotate({ description })

export const plainFlag: Schema.optionalKey<Schema.Boolean> = Schema.optionalKey(Schema.Boolean)

export const flag = (description: string): Schema.optionalKey<Schema.Boolean> =>
  Schema.optionalKey(Schema.Boolean.annotate({ description }))

/** A model needs no telling that a count is not negative, so this check is one that a JSON Schema does not show. */
const notNegative = Schema.makeFilter((count: number) => count >= 0, { expected: "0 or more" })

export const plainAmount: Schema.optionalKey<Schema.Int> = Schema.optionalKey(Schema.Int.check(notNegative))

export const amount = (description: string): Schema.optionalKey<Schema.Int> =>
  Schema.optionalKey(Schema.Int.annotate({ description }).check(notNegative))
