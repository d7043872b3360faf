/** Events to lines of a log and back: one JSON object a line. `docs/sessions.md` describes the format. */
import { Option, Predicate, Schema, Struct } from "effect"
import { parseJson, toJson } from "../json.ts"
import { notReference } from "./content.ts"
import { EVENT_FIELDS, type EventBody, isDelta, LOG_FORMAT, type SessionEvent, type Stamps } from "./events.ts"

const isKind = (tag: unknown): tag is EventBody["_tag"] => Predicate.isString(tag) && Object.hasOwn(EVENT_FIELDS, tag)

const decoders = new Map<string, (record: unknown) => Option.Option<EventBody>>()

const decodeBody = (record: Readonly<Record<string, unknown>>): EventBody | undefined => {
  const { _tag } = record
  if (!isKind(_tag)) return undefined
  const decode =
    decoders.get(_tag) ?? Schema.decodeUnknownOption(Schema.TaggedUnion(Struct.pick(EVENT_FIELDS, [_tag])).cases[_tag])
  decoders.set(_tag, decode)
  return Option.getOrUndefined(decode(record))
}

/** A tag that no release would give to a kind is a garbled one. */
const isLaterKind = (tag: unknown): tag is string =>
  Predicate.isString(tag) && !isKind(tag) && /^[A-Z][A-Za-z\d]*$/.test(tag)

/** An id that is the same as the event's before it is held in memory once. */
const idOf = (value: unknown, before: string | undefined): string | undefined => {
  if (!Predicate.isString(value)) return undefined
  return value === before ? before : value
}

const isLengths = (value: unknown): value is ReadonlyArray<number> =>
  Array.isArray(value) && value.every((length) => Number.isInteger(length) && length > 0)

const stampsOf = (record: Readonly<Record<string, unknown>>, last: SessionEvent | undefined): Stamps => ({
  time: Predicate.isNumber(record.time) ? record.time : undefined,
  turnId: idOf(record.turnId, last?.turnId),
  messageId: idOf(record.messageId, last?.messageId),
  parentCall: idOf(record.parentCall, last?.parentCall),
})

const decodeEvent = (
  record: Readonly<Record<string, unknown>>,
  last: SessionEvent | undefined,
): SessionEvent | undefined => {
  const { _tag, text, parts } = record
  const { time, turnId, messageId, parentCall } = stampsOf(record, last)
  // Deltas are most of any log, and the schemas would double the time that it takes to open.
  if ((_tag === "Text" || _tag === "Thought") && Predicate.isString(text))
    return { _tag, text, parts: isLengths(parts) ? parts : undefined, time, turnId, messageId, parentCall }
  if (isLaterKind(record._tag)) return { _tag: "Unknown", kind: record._tag }
  const body = decodeBody(record)
  const ids = { ...(turnId && { turnId }), ...(messageId && { messageId }), ...(parentCall && { parentCall }) }
  return body && Object.assign(body, time && { time }, ids)
}

export interface LogReading {
  readonly events: Array<SessionEvent>
  /** How many lines could not be read. */
  lost: number
  /** Set when the log is of a format that this release does not know. */
  newerFormat: number | undefined
}

export const emptyReading = (): LogReading => ({ events: [], lost: 0, newerFormat: undefined })

export const readRecord = (reading: LogReading, line: string): void => {
  let isDamaged = line.includes("\0")
  // After a power cut a file can hold a run of NULs where a write never landed.
  for (const part of isDamaged ? line.split("\0") : [line]) {
    const text = part.trim()
    if (text === "") continue
    const record = Option.getOrUndefined(Option.filter(parseJson(text), Predicate.isObject))
    if (Predicate.isNumber(record?.format) && record.format > LOG_FORMAT) reading.newerFormat ??= record.format
    const event = record && decodeEvent(record, reading.events.at(-1))
    if (event) reading.events.push(event)
    else isDamaged = true
  }
  if (isDamaged) reading.lost++
}

/** Paths and ids. Blanking a part of one would cut a call from its result, or undo from its file. */
const VERBATIM =
  /^(_tag|type|id|calls|names|from|frontEnd|terminal|topic|digest|cwd|paths?|changes|options|provider|model)$/

/** It looks into a diff and into a reply's blocks, but never into a call's input, whose keys a model chooses. */
const cleanFields = (fields: object, clean: (text: string) => string): Record<string, unknown> => {
  const cleaned: Record<string, unknown> = {}
  for (const [key, value] of Object.entries<unknown>({ ...fields })) {
    if (key === "diff" && Predicate.isObject(value)) cleaned[key] = cleanFields(value, clean)
    else if (key === "blocks" && Array.isArray(value))
      cleaned[key] = value.map((block: object) => cleanFields(block, clean))
    else if (value !== undefined) cleaned[key] = toJson(value, VERBATIM.test(key) ? undefined : clean)
  }
  return cleaned
}

/**
 * The event as it will read back from a log, with the secrets in its content blanked out. Failing here is a defect,
 * and far better than storing what cannot be read.
 */
export const storable = (
  event: SessionEvent,
  redact: (text: string) => string,
  time = event.time,
  turnId = event.turnId,
): SessionEvent => {
  const { messageId, parentCall } = event
  const clean = (text: string): string => notReference(redact(text))
  if (isDelta(event))
    return {
      _tag: event._tag,
      text: clean(event.text).toWellFormed(),
      parts: event.parts,
      time,
      turnId,
      messageId,
      parentCall,
    }
  const stored = decodeBody(cleanFields(event, clean))
  if (stored === undefined) throw new TypeError(`A ${event._tag} event does not fit the log's schema.`)
  return Object.assign(stored, { time, turnId }, messageId && { messageId }, parentCall && { parentCall })
}
