/** The `encoding` parameter of the file tools, and what the model is told about it. */
import { Effect, Schema } from "effect"
import { type Encoding, UNKNOWN, UTF8 } from "../../domain/files/encoding.ts"
import { encodingNamed } from "../../domain/files/text-file.ts"
import type { CurrentFile } from "../../services/editor-fs.ts"
import { ToolError } from "../../services/tool-error.ts"
import { text } from "../parameters.ts"

export const encodingName: Schema.optionalKey<Schema.String> = Schema.optionalKey(text("Only if not UTF-8"))

const EXAMPLES = "such as windows-1252, gbk or shift_jis"

const unsupported = (name: string): ToolError =>
  new ToolError({ message: `There is no encoding ${name} here. Name another, ${EXAMPLES}, or run iconv with bash.` })

/** Undefined where the model named none. */
export const chosenEncoding = (name: string | undefined): Effect.Effect<Encoding | undefined, ToolError> =>
  name
    ? Effect.flatMap(encodingNamed(name), (found) => (found ? Effect.succeed(found) : unsupported(name)))
    : Effect.undefined

export const notInEncoding = (named: Encoding = UTF8): string =>
  named === UTF8
    ? `The file is not UTF-8. Pass its encoding, ${EXAMPLES}, as encoding.`
    : `Some of the file's bytes do not convert to ${named.name} and back. It may have another encoding.`

/** A line to add to a result, where the file is not in the encoding that the model expects. */
export const encodingNote = ({ encoding = UTF8, bom }: Partial<CurrentFile>, named: Encoding | undefined): string => {
  if (encoding === UNKNOWN) return `\n[${notInEncoding(named)}]`
  return bom && named && named.name !== encoding.name ? `\n[The file is ${encoding.name}, by its byte order mark.]` : ""
}
