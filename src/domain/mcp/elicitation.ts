/** What an MCP server may ask the user, and its forms as plain questions for a front end that shows one at a time. */
import { Option, Result, Schema } from "effect"
import { lenient } from "../optional-fields.ts"

export type FieldValue = string | number | boolean | ReadonlyArray<string>

export interface FormSchema {
  readonly type: "object"
  readonly properties: Readonly<Record<string, unknown>>
  readonly required?: ReadonlyArray<string> | undefined
}

export type Elicitation =
  | { readonly mode: "form"; readonly message: string; readonly schema: FormSchema }
  | { readonly mode: "url"; readonly message: string; readonly url: string; readonly id: string }

export interface ElicitationAnswer {
  readonly action: "accept" | "decline" | "cancel"
  readonly content?: Readonly<Record<string, FieldValue>> | undefined
}

/** Any other kind of address could start a program when it is opened. */
export const isWebAddress = (address: string): boolean => /^https?:$/.test(URL.parse(address)?.protocol ?? "")

const Text = lenient(Schema.String)
const Bound = lenient(Schema.Finite)
const Titled = lenient(Schema.Array(Schema.Struct({ const: Schema.String, title: Text })))
const Choices = Schema.Struct({
  enum: lenient(Schema.Array(Schema.String)),
  enumNames: lenient(Schema.Array(Schema.String)),
  oneOf: Titled,
  anyOf: Titled,
})
const Property = Schema.Struct({
  ...Choices.fields,
  type: Text,
  title: Text,
  description: Text,
  format: Text,
  default: lenient(Schema.Union([Schema.String, Schema.Finite, Schema.Boolean, Schema.Array(Schema.String)])),
  minimum: Bound,
  maximum: Bound,
  minLength: Bound,
  maxLength: Bound,
  minItems: Bound,
  maxItems: Bound,
  items: lenient(Choices),
})
type Property = typeof Property.Type

/** Not every front end can skip a question that is answered in words. */
export const NO_VALUE = "-"

export interface Field {
  readonly name: string
  readonly isRequired: boolean
  readonly fallback: FieldValue | undefined
  readonly question: string
  readonly options: ReadonlyArray<string>
  /** Fails with what the answer should have been. */
  readonly read: (answer: string) => Result.Result<FieldValue, string>
}

type Labelled = ReadonlyArray<readonly [label: string, value: string]>

const choicesIn = ({ enum: values, enumNames, oneOf, anyOf }: typeof Choices.Type): Labelled =>
  values?.map((value, index) => [enumNames?.[index] ?? value, value]) ??
  (oneOf ?? anyOf ?? []).map((choice) => [choice.title ?? choice.const, choice.const])

const chosen = (choices: Labelled, answer: string): string | undefined =>
  (
    choices.find(([label]) => label === answer) ??
    choices.find((names) => names.some((name) => name.toLowerCase() === answer.trim().toLowerCase()))
  )?.[1]

const isWithin = (amount: number, least = -Infinity, most = Infinity): boolean => amount >= least && amount <= most

const range = (least: number | undefined, most: number | undefined, unit = ""): string =>
  (least === undefined ? "" : `, at least ${least}${unit}`) + (most === undefined ? "" : `, at most ${most}${unit}`)

interface Reader {
  readonly wanted: string
  readonly options?: ReadonlyArray<string>
  readonly read: (answer: string) => FieldValue | undefined
}

const readerOf = (property: Property): Reader => {
  const { type, format, minimum, maximum, minLength, maxLength, minItems, maxItems } = property
  const choices = choicesIn(property.items ?? property)
  const labels = choices.map(([label]) => label)
  if (type === "boolean") {
    const read = (answer: string): boolean | undefined =>
      /^\s*(y(es)?|true|no?|false)\s*$/i.test(answer) ? /[yt]/i.test(answer) : undefined
    return { wanted: "yes or no", options: ["Yes", "No"], read }
  }
  if (type === "number" || type === "integer") {
    const fits = type === "integer" ? Number.isInteger : Number.isFinite
    return {
      wanted: `a ${type === "integer" ? "whole " : ""}number${range(minimum, maximum)}`,
      read: (answer) => {
        const amount = answer.trim() === "" ? NaN : Number(answer)
        return fits(amount) && isWithin(amount, minimum, maximum) ? amount : undefined
      },
    }
  }
  if (type === "array") {
    return {
      wanted: `any of ${labels.join(", ")}, with commas between them${range(minItems, maxItems)}`,
      read: (answer) => {
        const parts = answer.split(",")
        const values = parts.flatMap((part) => chosen(choices, part) ?? [])
        return values.length === parts.length && isWithin(values.length, minItems, maxItems) ? values : undefined
      },
    }
  }
  if (choices.length > 0)
    return { wanted: `one of ${labels.join(", ")}`, options: labels, read: (answer) => chosen(choices, answer) }
  return {
    wanted: `${format ?? "text"}${range(minLength, maxLength, " characters")}`,
    read: (answer) => (isWithin(Array.from(answer).length, minLength, maxLength) ? answer : undefined),
  }
}

export const fieldsOf = ({ properties, required = [] }: FormSchema): ReadonlyArray<Field> =>
  Object.entries(properties).map(([name, given]) => {
    const property = Option.getOrElse(Schema.decodeUnknownOption(Property)(given), (): Property => ({}))
    const { wanted, options = [], read } = readerOf(property)
    const isRequired = required.includes(name)
    const notes = [
      ...(options.length > 0 || wanted === "text" ? [] : [wanted]),
      ...(isRequired ? [] : [options.length > 0 ? "optional" : `optional, and ${NO_VALUE} leaves it out`]),
      ...(isRequired || property.default === undefined ? [] : [`by default ${String(property.default)}`]),
    ]
    const label = [property.title ?? name, property.description].filter(Boolean).join(": ")
    return {
      name,
      isRequired,
      fallback: property.default,
      question: notes.length > 0 ? `${label} (${notes.join("; ")})` : label,
      options: [...new Set(options)],
      read: (answer) => {
        const value = read(answer)
        return value === undefined ? Result.fail(wanted) : Result.succeed(value)
      },
    }
  })
