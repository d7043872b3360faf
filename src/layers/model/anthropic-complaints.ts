/** Reads the Messages API's complaint about a request for what was at fault. It says so only in words. */
import type { Refused } from "../../services/model-client.ts"

const WINDOW_STATED = /> (\d+) maximum|context (?:length|window|size|limit)(?: is| of)?(?: only)? \(?(\d+)/i
/** Less than this cannot be a window: the tools alone would fill it. */
const MIN_WINDOW = 4096

export const windowIn = (complaint: string): number | undefined => {
  const stated = WINDOW_STATED.exec(complaint)
  const window = Number(stated?.[1] ?? stated?.[2])
  return window >= MIN_WINDOW ? window : undefined
}

const indexIn = (digits: string | undefined): number | undefined => (digits === undefined ? undefined : Number(digits))

export const refusedIn = (complaint: string): Refused => {
  const [, message, block] = /messages[.[](\d+)(?:\]?\.content[.[](\d+))?/.exec(complaint) ?? []
  return {
    tool: indexIn(/\btools[.[](\d+)/.exec(complaint)?.[1]),
    message: indexIn(message),
    block: indexIn(block),
    thinking: /signature|thinking/i.test(complaint),
    images: /image|too large|maximum size|\b413\b/i.test(complaint),
  }
}
