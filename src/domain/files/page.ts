/** A window of numbered lines over text that arrives in pieces, in memory bounded by the window. */
import { MAX_SHOWN_LINE_CHARS } from "../limits.ts"
import { head } from "../text.ts"

/** Kept free for the notes that follow a page. */
const NOTE_CHARS = 400

export interface Pager {
  /** False once the page is full and more text is known to follow. */
  readonly push: (piece: string) => boolean
  readonly finish: () => string
}

export interface Window {
  /** The first line, from 1. */
  readonly first: number
  readonly limit: number
  /** Where the first line is shown from, counting from 1. With it, that line may fill the page. */
  readonly column: number | undefined
}

export const pager = ({ first, limit, column }: Window, maxChars: number): Pager => {
  const shown: Array<string> = []
  let size = 0
  let number = 1
  let line = ""
  let length = 0
  let isFull = false

  const skipped = (): number => (number === first && column ? column - 1 : 0)
  const room = (): number => (number === first && column ? maxChars - 2 * NOTE_CHARS : MAX_SHOWN_LINE_CHARS)

  const shownPart = (): string => {
    if (skipped() > 0 && skipped() >= length) return `[The line has only ${length} characters.]`
    const whole = line.replace(/\r$/, "")
    const part = head(whole, room())
    const isCut = part.length < whole.length
    const cut = `… [line cut; it has ${length} characters. Go on with offset=${number}, column=${skipped() + part.length + 1}.]`
    return part.replace(/^[\udc00-\udfff]/, "") + (isCut ? cut : "")
  }

  const endLine = (): void => {
    if (number >= first) {
      const numbered = `${number}\t${shownPart()}`
      size += numbered.length + 1
      isFull = shown.length >= limit || (shown.length > 0 && size > maxChars - NOTE_CHARS)
      if (isFull) return
      shown.push(numbered)
    }
    number++
    line = ""
    length = 0
  }

  return {
    push: (piece) => {
      for (let start = 0; start < piece.length && !isFull;) {
        const end = piece.indexOf("\n", start)
        const stop = end < 0 ? piece.length : end
        if (number >= first) {
          const from = start + Math.max(0, skipped() - length)
          // Two more than are shown tell a line that goes on from one that ends in CRLF.
          line += piece.slice(from, Math.min(stop, from + room() + 2 - line.length))
        }
        length += stop - start
        start = stop + 1
        if (end >= 0) endLine()
      }
      return !isFull
    },
    finish: () => {
      if (!isFull && length > 0) endLine()
      if (isFull) return `${shown.join("\n")}\n[More follows. Go on with offset=${number}.]`
      if (shown.length > 0) return shown.join("\n")
      return number === 1 ? "[The file is empty.]" : `[There is no line ${first}: the last is ${number - 1}.]`
    },
  }
}
