/** The kinds of parameter that tools take, each with a description for the model. */
import { Schema } from "effect"

export const text = (description: string): Schema.String => Schema.String.annotate({ description })

export const flag = (description: string): Schema.optionalKey<Schema.Boolean> =>
  Schema.optionalKey(Schema.Boolean.annotate({ description }))

export const amount = (description: string): Schema.optionalKey<Schema.Int> =>
  Schema.optionalKey(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0)).annotate({ description }))

export const filePath: Schema.String = text("The file: absolute, or relative to the working folder")
