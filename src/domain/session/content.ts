/**
 * Large content is stored once, by digest. In the log, and in all that is folded from it, a short reference stands
 * where the text was: U+FFFF, the digest, a colon and the text's length. No other stored text starts with U+FFFF,
 * which Unicode reserves for such uses, so nothing that a model or a file says can pass for a reference.
 */
import { Predicate } from "effect"
import { digest } from "../digest.ts"
import { LARGE_CONTENT_CHARS } from "../limits.ts"
import type { SessionEvent } from "./events.ts"

const MARK = "\uffff"
const REFERENCE = /^\uffff([0-9a-f]{32}):(\d+)$/

/** Shown and sent in place of content that the store no longer has. */
const MISSING = "[This content is missing from the session's store.]"

export interface Reference {
  readonly digest: string
  readonly length: number
  /** As it stands in the log. */
  readonly text: string
}

/** Texts by their digests. */
export type Contents = ReadonlyMap<string, string>

export const notReference = (text: string): string => (text.startsWith(MARK) ? `\ufffd${text.slice(1)}` : text)

const referenceOf = (text: string): Reference | undefined => {
  const [, name, length] = (text.startsWith(MARK) && REFERENCE.exec(text)) || []
  return name === undefined ? undefined : { digest: name, length: Number(length), text }
}

/** A copy of a JSON value with each of its texts changed. */
function mapTexts<A>(value: A, change: (text: string) => string): A
function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (Predicate.isString(value)) return change(value)
  if (Array.isArray(value)) return value.map((item: unknown) => mapTexts(item, change))
  if (!Predicate.isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapTexts(inner, change)]))
}

/** Messages and tools never change and are sent at every step, so one that holds no reference is searched only once. */
const knownPlain = new WeakSet<object>()

/** The references in a JSON value. */
export const referencesIn = (value: unknown, found: Array<Reference> = []): ReadonlyArray<Reference> => {
  if (typeof value === "string") {
    const reference = referenceOf(value)
    if (reference) found.push(reference)
  } else if (typeof value === "object" && value !== null && !knownPlain.has(value)) {
    const before = found.length
    for (const inner of Array.isArray(value) ? value : Object.values(value)) referencesIn(inner, found)
    if (found.length === before && ("role" in value || "input_schema" in value)) knownPlain.add(value)
  }
  return found
}

/** How many characters the references in a value stand for. */
export const referencedChars = (value: unknown): number =>
  referencesIn(value).reduce((sum, { length }) => sum + length, 0)

/** The event with its large texts moved into `contents`. Those that a session's state is folded from stay. */
export const withReferences = (event: SessionEvent, contents: Map<string, string>): SessionEvent => {
  const move = (text: string): string => {
    // The transcript must be able to tell a blank text without reading it.
    if (text.length < LARGE_CONTENT_CHARS || text.trim() === "") return text
    const name = digest(text)
    contents.set(name, text)
    return `${MARK}${name}:${text.length}`
  }
  switch (event._tag) {
    case "Prompted":
    case "Steered":
      // A title is made from the words and the links.
      return {
        ...event,
        prompt: event.prompt.map((block) =>
          block.type === "text" || block.type === "resource_link" ? block : mapTexts(block, move),
        ),
      }
    case "CallStarted":
      return { ...event, title: move(event.title), input: mapTexts(event.input, move) }
    case "Told":
    case "Replied":
    case "CallPreviewed":
    case "CallEnded":
      return mapTexts(event, move)
    default:
      return event
  }
}

export const withContents = <A>(value: A, contents: Contents): A =>
  mapTexts(value, (text) => {
    const reference = referenceOf(text)
    return reference ? (contents.get(reference.digest) ?? MISSING) : text
  })
