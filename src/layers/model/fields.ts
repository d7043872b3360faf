/** The fields that recur in what servers send. An odd value in a `word` or a `count` costs that field, and not the reply. */
import { Schema } from "effect"
import { lenient, maybe } from "../../domain/optional-fields.ts"

/** What the model said. It may be absent or null, and anything else makes the reply malformed. */
export const text = maybe(Schema.String)

/** An id, a name or a reason. */
export const word = lenient(Schema.String)

export const count = lenient(Schema.Finite)
