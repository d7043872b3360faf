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

/** `first` counts from 1. */
export const pager = (first: number, limit: number, maxChars: number): Pager => {
  const shown: Array<string> = []
  let size = 0
  let number = 1
  let line = ""
  let length = 0
  let isFull = false

  const endLine = (): void => {
    if (number >= first) {
      const cut = length > MAX_SHOWN_LINE_CHARS ? `… [line cut; it has ${length} characters]` : ""
      const numbered = `${number}\t${head(line, MAX_SHOWN_LINE_CHARS).replace(/\r$/, "")}${cut}`
      size += numbered.length + 1
      isFull = shown.length >= limit || size > maxChars - NOTE_CHARS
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
        if (number >= first && length <= MAX_SHOWN_LINE_CHARS)
          line += piece.slice(start, Math.min(stop, start + MAX_SHOWN_LINE_CHARS + 1))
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
