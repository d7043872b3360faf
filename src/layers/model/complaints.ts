/** Reads an API's refusal of a request for what was at fault: from its fields where it has any, else from its words. */
import type { Message } from "../../domain/model/message.ts"
import { hasPdf } from "../../domain/transcript/images.ts"
import { ModelError, type Refused } from "../../services/model-client.ts"

export interface Complaint {
  readonly words: string
  /** Its type and codes. */
  readonly codes: ReadonlyArray<string>
  /** The places in the request that it names in fields, such as `messages.3.content.1` or `input[4]`. */
  readonly paths: ReadonlyArray<string>
  readonly window: number | undefined
}

/** A failure that the server reported. */
export class ServerFailure extends ModelError {
  readonly said: string
  constructor(said: string, fields: ConstructorParameters<typeof ModelError>[0]) {
    super(fields)
    this.said = said
  }
}

/** The server's own codes and words. The message also has names, ids and advice, which say nothing of the fault. */
export const saidIn = (error: ModelError): string => (error instanceof ServerFailure ? error.said : "")

const OVERFLOW_CODE = /context_(length|window)_exceeded|exceed_context_size|request_too_large|string_above_max_length/
const OVERFLOW_WORDS = new RegExp(
  [
    String.raw`context[ _-](window|length|limit|size)`,
    String.raw`(prompt|input|request|messages?|conversation)\b.{0,40}\btoo (long|large|big)`,
    String.raw`too (many|large for model).{0,20}tokens|too large for model`,
    String.raw`(input|prompt)[ _](length|token count|tokens?)\b.{0,60}(exceed|should be|must be|limit)`,
    String.raw`exceed.{0,40}(token limit|number of tokens|(input|prompt|sequence|model) length|limit of \d+ tokens)`,
    String.raw`token limit.{0,20}exceed|maximum (prompt|input) length|reduce the length|max_model_len`,
  ].join("|"),
  "i",
)

export const isOverflow = ({ words, codes }: Complaint): boolean =>
  codes.some((code) => OVERFLOW_CODE.test(code)) || OVERFLOW_WORDS.test(words)

const WINDOW_STATED =
  /> (\d+) maximum|(?:context (?:length|window|size|limit)|token limit|prompt length|tokens allowed)(?: is| of|:)?(?: only)? \(?(\d[\d,]*)|should be \[1, ?(\d+)\]/i
/** Less than this is some other number. */
const MIN_STATED_WINDOW = 2048

export const windowIn = ({ words, window: given }: Complaint): number | undefined => {
  const stated = WINDOW_STATED.exec(words)?.slice(1).find(Boolean)
  const window = given ?? Number(stated?.replaceAll(",", ""))
  return window >= MIN_STATED_WINDOW ? window : undefined
}

/** Past this many images, Anthropic allows each a smaller size. */
const MANY_IMAGES = 20

const indexIn = (digits: string | undefined): number | undefined => (digits === undefined ? undefined : Number(digits))

/** `sources` maps the indexes of the request as it was sent to those of its messages, if they differ. */
export const refusedIn = (complaint: Complaint, sources: ReadonlyArray<number | undefined> | undefined): Refused => {
  const placeIn = (text: string): Pick<Refused, "message" | "block"> => {
    const [message, block] = (/(?:messages|input)[.[](\d+)(?:\]?\.content[.[](\d+))?/.exec(text) ?? [])
      .slice(1)
      .map(indexIn)
    return sources ? { message: sources[message ?? -1] } : { message, block }
  }
  const { words, codes, paths } = complaint
  const all = [...codes, ...paths, words].join(" ")
  return {
    ...placeIn(all),
    places: paths.map(placeIn).filter(({ message }) => message !== undefined),
    // Gemini counts all the tools as the functions of one.
    tool: indexIn((/function_?declarations[.[](\d+)/i.exec(all) ?? /\btools[.[](\d+)/.exec(all))?.[1]),
    toolName: /schema|parameters/i.test(all) ? /\bmcp__[\w-]+/.exec(all)?.[0] : undefined,
    thinking: /signature|thinking|reasoning|encrypted/i.test(all),
    images: /image|media_|too.large|maximum size|\b413\b|vision|multi.?modal/i.test(all),
    maxImages: /dimensions|many.image/i.test(all) ? MANY_IMAGES : indexIn(/(\d+) images/.exec(words)?.[1]),
  }
}

const ABOUT_PDF = /\bpdf\b|input_file|file_data/i

/**
 * Servers refuse a PDF in too many ways to list: as too long, as damaged, as an unknown kind of part. So one is suspected
 * unless the refusal is plainly about something else. A wrong suspicion costs a request, and no history.
 */
export const suspectingPdfs = (error: ModelError, messages: ReadonlyArray<Message>): ModelError => {
  const { reason, message, window, refused = {} } = error
  const holders = messages.flatMap((one, index) => (hasPdf(one) ? [index] : []))
  const newest = holders.at(-1)
  if (newest === undefined || refused.tool !== undefined) return error
  const isAboutPdf = reason !== "auth" && !error.mayLast && ABOUT_PDF.test(saidIn(error))
  const isSuspect =
    reason === "overflow"
      ? newest === messages.length - 1
      : reason === "invalid" && holders.includes(refused.message ?? newest)
  if (!isAboutPdf && !isSuspect) return error
  // Earlier PDFs have passed before. If the fault is not in a new one, the server has changed, and may take none.
  const suspects = (refused.message ?? newest) === messages.length - 1 ? [newest] : holders
  const places = suspects.map((index) => ({ message: index }))
  return new ModelError({
    reason: reason === "overflow" ? reason : "invalid",
    message,
    window,
    refused: { ...refused, places, images: true },
  })
}
