/** The updates that mark where turns start and end. They tell how a turn went when its response was lost. */
import { Schema } from "effect"
import { abilitiesIn } from "../../acp/v1/abilities.ts"
import { fieldsOf, hasMeta, withMeta } from "../../acp/v1/meta.ts"

const MarkFields = {
  running: Schema.Boolean,
  own: Schema.optional(Schema.Boolean),
  stopReason: Schema.optional(Schema.String),
  error: Schema.optional(Schema.String),
}
const isMark = hasMeta(MarkFields)

export const turnMarkIn = (notification: unknown): Schema.Struct.Type<typeof MarkFields> | undefined => {
  const { update } = fieldsOf(notification)
  return isMark(update) ? update._meta.tandem : undefined
}

/** Whether the params of `initialize` ask for the marks. */
export const wantsTurnMarks = (params: unknown): boolean =>
  abilitiesIn(fieldsOf(params).clientCapabilities, false).followsTurns

export const askingForTurnMarks = (params: unknown): object => {
  const fields = fieldsOf(params)
  return { ...fields, clientCapabilities: withMeta(fields.clientCapabilities, { turns: true }) }
}
