/** Undoes what editors do to text on its way in and out of a buffer. */
import { keepLineEnds, toLf } from "./line-ends.ts"
import { type TextFile, withoutBom } from "./text-file.ts"

/** The file's text according to a buffer, with the line ends and the final newline that the disk has. */
export const fromBuffer = (served: string, onDisk: string | undefined): string => {
  const text = withoutBom(served)
  if (onDisk === undefined || text === onDisk) return text
  // avante serves a buffer without its final newline.
  const ended = onDisk.endsWith("\n") && text !== "" && !text.endsWith("\n") ? `${text}\n` : text
  if (toLf(ended) === toLf(onDisk) || `${toLf(text)}\n` === toLf(onDisk)) return onDisk
  return text.includes("\r\n") ? ended : keepLineEnds(onDisk, ended)
}

/** Text in the form that the editor itself served. CodeCompanion doubles a CR or a BOM that it did not expect. */
export const toBuffer = (text: string, served: string | undefined, current: TextFile | undefined): string => {
  if (served === undefined || current === undefined) return text
  if (current.text.includes("\r\n") && !served.includes("\r\n")) return toLf(text)
  return served.startsWith("\ufeff") ? `\ufeff${text}` : text
}

/** What an editor saved, less its accidents: lost or doubled line ends, and CodeCompanion's extra last line. */
export const afterSave = (saved: string, wanted: string): string => {
  const text = toLf(withoutBom(saved).replaceAll("\r\r\n", "\r\n"))
  const isAccident = text === toLf(wanted) || (wanted.endsWith("\n") && text === `${toLf(wanted)}\n`)
  return saved === wanted || isAccident ? wanted : keepLineEnds(wanted, text)
}
