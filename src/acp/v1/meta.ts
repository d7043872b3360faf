/** Tandem's additions to ACP, which are all under `_meta.tandem`. One that is malformed counts as absent. */
import { Predicate, Schema } from "effect"
import type { TurnLimitValues } from "../../services/turn-limits.ts"
import type { Position } from "./wire.ts"

/** A guard for a message that has these fields under `_meta.tandem`. */
export const hasMeta = <Fields extends Schema.Struct.Fields>(
  fields: Fields,
): ((message: unknown) => message is { readonly _meta: { readonly tandem: Schema.Struct<Fields>["Type"] } }) =>
  Schema.is(Schema.Struct({ _meta: Schema.Struct({ tandem: Schema.Struct(fields) }) }))

const ChosenId = Schema.String.check(Schema.isPattern(/^[\w-]{1,64}$/))
const hasTurnId = hasMeta({ turn: ChosenId })
const hasMessageId = hasMeta({ message: ChosenId })
const hasBack = hasMeta({ back: Schema.Natural })

/** Not a `Schema`, since a relay reads the position of every update, and one measures a tenth of its delay. */
const isPosition = (value: unknown): value is Position =>
  Array.isArray(value) && value.length === 2 && value.every((part) => Number.isSafeInteger(part) && part >= 0)

const positionAt = (message: unknown, name: "at" | "after"): Position | undefined => {
  const value = fieldsOf(fieldsOf(fieldsOf(message)._meta).tandem)[name]
  return isPosition(value) ? value : undefined
}

/** How far an update, or the result that opened a session, has brought its client. */
export const positionIn = (message: unknown): Position | undefined => positionAt(message, "at")

/** The last position that a client saw, from its params of `session/load` or `session/resume`. */
export const resumePositionIn = (params: unknown): Position | undefined => positionAt(params, "after")

/** The id that a prompt gives its turn, or that of the turn which an update belongs to. */
export const turnIdIn = (params: unknown): string | undefined =>
  hasTurnId(params) ? params._meta.tandem.turn : undefined

/** The id that a client gives its prompt or its steering. */
export const messageIdIn = (params: unknown): string | undefined =>
  hasMessageId(params) ? params._meta.tandem.message : undefined

/** How many turns a fork leaves out. */
export const turnsBackIn = (params: unknown): number => (hasBack(params) ? params._meta.tandem.back : 0)

const Positive = Schema.Finite.check(Schema.isGreaterThan(0))
const hasMaxSteps = hasMeta({ maxSteps: Positive })
const hasMaxCost = hasMeta({ maxCost: Positive })

/** A prompt can lower the limits of the process, and never raise them. */
export const limitsIn = (params: unknown, { maxSteps, maxCost }: TurnLimitValues): TurnLimitValues => ({
  maxSteps: hasMaxSteps(params) ? Math.min(params._meta.tandem.maxSteps, maxSteps ?? Infinity) : maxSteps,
  maxCost: hasMaxCost(params) ? Math.min(params._meta.tandem.maxCost, maxCost ?? Infinity) : maxCost,
})

/** The fields of a message that is passed on with some changed. Anything but an object has none. */
export const fieldsOf = (message: unknown): Readonly<Record<string, unknown>> =>
  Predicate.isObject(message) ? message : {}

/** `message` with `added` under `_meta.tandem`, and all else as it was. */
export const withMeta = (message: unknown, added: object): object => {
  const fields = fieldsOf(message)
  const meta = fieldsOf(fields._meta)
  return { ...fields, _meta: { ...meta, tandem: { ...fieldsOf(meta.tandem), ...added } } }
}
