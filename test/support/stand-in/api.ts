/** What the stand-in needs to know of one model API, and the pieces that the three APIs' rules share. */
import { createHash } from "node:crypto"

/** An error, which each API puts in a body of its own shape. */
export interface Fault {
  /** 400 if there is none. */
  status?: number
  message?: string
  type?: string
  code?: string
  param?: string
  details?: object
  headers?: Record<string, string>
}

/** The provider that a request came to. */
export interface Provider {
  name: string
  /** Goes into every seal on reasoning, so another provider's seal does not fit. */
  secret: string
  /** Images, in base64, that it cannot decode. */
  unreadable: Array<string>
}

export interface Call {
  id: string
  name: string
  json: string
}

/** A scripted reply with every blank filled in. `stop` is in the Messages API's words. */
export interface Answer {
  /** Differs from reply to reply. */
  serial: number
  thinking?: string
  refusal?: string
  calls: Array<Call>
  stop: string
  inputTokens: number
  cachedTokens: number
}

/** Sends a reply's events. Its methods are called in this order, and those for parts that the reply lacks are not. */
export interface ReplyWriter {
  think: (text: string) => void
  endThinking: () => void
  say: (delta: string) => void
  endText: () => void
  startCall: (call: Call) => void
  addInput: (json: string) => void
  endCall: (call: Call) => void
  finish: () => void
  /** In place of whatever is left. */
  overload: () => void
}

export interface Api {
  requestIdHeader: string
  callId: (serial: number) => string
  faultsOfHeaders: (headers, needsKey: boolean) => Iterable<Fault>
  /** Everything for which the real API would refuse the request. */
  faultsOf: (request) => Iterable<Fault>
  overflow: (tokens: number, window: number) => Fault
  errorBody: (fault: Fault, requestId: string) => object
  /** `send` takes one frame of an event stream. */
  writer: (request, answer: Answer, send: (frame: string) => void) => ReplyWriter
  wholeBody: (request, answer: Answer, text: string) => object
  /** The tool results in a request. Only Messages has a field for `failed`. */
  results: (request) => Array<{ text: string; failed?: boolean }>
}

export const OUTPUT_TOKENS = 5

export const frame = (data: object, event?: string) =>
  `${event ? `event: ${event}\n` : ""}data: ${JSON.stringify(data)}\n\n`

/** The logs in `test/fixtures` hold signatures that were made this way, so the sum must stay as it is. */
export const seal = (provider: Provider, ...covered: Array<unknown>) =>
  createHash("sha1")
    .update(provider.name + provider.secret)
    .update(JSON.stringify(covered, (key, value) => (key === "cache_control" ? undefined : value)))
    .digest("hex")

export const halves = (text: string) => {
  const characters = Array.from(text)
  return [characters.splice(0, characters.length / 2).join(""), characters.join("")]
}

/** `known` holds names with white space between them. */
export const unknownFields = (value: object, known: string) =>
  Object.keys(value).filter((key) => !known.split(/\s+/).includes(key))

export const hasLoneSurrogate = (request: object) => /(?<!\\)(\\\\)*\\ud[89a-f]/.test(JSON.stringify(request))

export const isToolName = (name: unknown) => typeof name === "string" && /^[\w-]{1,64}$/.test(name)

export const isObjectSchema = (schema) => schema?.type === "object" && !schema.anyOf && !schema.oneOf && !schema.allOf

export const repeated = (items: Array<string>) => {
  const seen = new Set()
  return items.find((item) => seen.has(item) || !seen.add(item))
}
