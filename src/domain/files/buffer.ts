/** Undoes what editors do to text on its way in and out of a buffer. */
import { keepLineEnds, swap, toLf } from "./line-ends.ts"
import { type TextFile, withoutBom } from "./text-file.ts"

/** Text as a buffer holds it. CodeCompanion takes even a lone CR for a line end. */
const flat = (text: string): string => swap(toLf(text), "\r", "\n")

/** The file's text according to a buffer, with the line ends and the final newline that the disk has. */
export const fromBuffer = (served: string, onDisk: string | undefined): string => {
  const text = withoutBom(served)
  if (onDisk === undefined || text === onDisk) return text
  // avante serves a buffer without its final newline.
  const ended = onDisk.endsWith("\n") && text !== "" && !text.endsWith("\n") ? `${text}\n` : text
  if ([toLf(onDisk), flat(onDisk)].some((held) => held === toLf(ended) || held === `${toLf(text)}\n`)) return onDisk
  return text.includes("\r\n") ? ended : keepLineEnds(onDisk, ended)
}

/** Text in the form that the editor itself served. CodeCompanion doubles a CR or a BOM that it did not expect. */
export const toBuffer = (text: string, served: string | undefined, current: TextFile | undefined): string => {
  if (served === undefined || current === undefined) return text
  if (current.text.includes("\r\n") && !served.includes("\r\n")) return toLf(text)
  return served.startsWith("\ufeff") ? `\ufeff${text}` : text
}

/** What an editor saved over `before`, less its accidents: lost or doubled line ends, and an extra one at the end. */
export const afterSave = (saved: string, wanted: string, before: string | undefined): string => {
  const text = toLf(swap(withoutBom(saved), "\r\r\n", "\r\n"))
  // CodeCompanion adds a blank last line, and Neovim ends the last line of a file that did without.
  const mayGrow = wanted === "" || wanted.endsWith("\n") || (!!before && !before.endsWith("\n"))
  const isAccident = [toLf(wanted), flat(wanted)].some((held) => text === held || (mayGrow && text === `${held}\n`))
  return saved === wanted || isAccident ? wanted : keepLineEnds(wanted, text)
}
