/** A prompt as a front end sends it, and as the model reads it. */
import { Option, Schema } from "effect"
import { imageBlock } from "./files/image.ts"
import { isPdf } from "./files/pdf.ts"
import { isBlank, textBlock, type UserBlock } from "./model/message.ts"
import { oneLine } from "./text.ts"

export const PromptBlock = Schema.Union([
  Schema.Struct({ type: Schema.Literal("text"), text: Schema.String }),
  Schema.Struct({ type: Schema.Literal("image"), data: Schema.String, mimeType: Schema.String }),
  Schema.Struct({ type: Schema.Literal("resource_link"), uri: Schema.String, name: Schema.String }),
  Schema.Struct({
    type: Schema.Literal("resource"),
    resource: Schema.Union([
      Schema.Struct({ uri: Schema.String, text: Schema.String }),
      Schema.Struct({ uri: Schema.String, blob: Schema.String }),
    ]),
  }),
])
export type PromptBlock = typeof PromptBlock.Type
export type Prompt = ReadonlyArray<PromptBlock>

/** A file that a prompt names. */
export interface Mention {
  readonly path: string
  readonly lines?: string
}

const uriOf = (block: PromptBlock): string | undefined => {
  if (block.type === "resource_link") return block.uri
  return block.type === "resource" ? block.resource.uri : undefined
}

const decode = Option.liftThrowable(decodeURIComponent)

/** Besides `file:///p`, the JVM writes `file:/p`, and some clients send a bare path. */
const FILE_URI = /^(?:file:\/\/(?:localhost)?|(?:file:)?(?!\/\/))(\/.*)$/is
const LINES = /#L(\d+)(?:[:-]L?(\d+))?$/

/**
 * The ways to read a block's `file:` URI, likeliest first. Zed encodes the path and writes `#L5:15`;
 * avante and agent-shell send it raw, so `%`, `?` and `#` may be part of the name.
 */
export const readings = (block: PromptBlock): ReadonlyArray<Mention> => {
  const [, whole] = FILE_URI.exec(uriOf(block) ?? "") ?? []
  if (whole === undefined) return []
  const [range = "", from, to] = LINES.exec(whole) ?? []
  const lines = to === undefined ? from : `${from}-${to}`
  const [named = ""] = whole.slice(0, whole.length - range.length).split(/\?(?:symbol|column)=/, 1)
  const [bare = ""] = whole.split(/[?#]/, 1)
  const paths = [named, bare].flatMap((raw) => [Option.getOrElse(decode(raw), () => raw), raw])
  return [...new Set([...paths, whole])].map((path) => ({ path, lines: path === whole ? undefined : lines }))
}

const toUserBlock = (block: PromptBlock, mention: Mention | undefined): UserBlock => {
  const where = mention
    ? `path=${JSON.stringify(mention.path)}${mention.lines ? ` lines="${mention.lines}"` : ""}`
    : `uri=${JSON.stringify(uriOf(block))}`
  switch (block.type) {
    case "text":
      return textBlock(block.text)
    case "image":
      return imageBlock(block.data)
    case "resource_link":
      return textBlock(`<mention ${where} name=${JSON.stringify(block.name)}/>`)
    case "resource": {
      if ("text" in block.resource) {
        const { text, uri } = block.resource
        // An editor that took a PDF for text has already lost some of its bytes.
        const shown = isPdf(Buffer.from(text.slice(0, 1024)), uri) ? "[A PDF. Use read to see it.]" : text
        return textBlock(`<attachment ${where}>\n${shown}\n</attachment>`)
      }
      const image = imageBlock(block.resource.blob)
      return image.type === "image" ? image : textBlock(`<attachment ${where}>[binary content left out]</attachment>`)
    }
  }
}

/** The block as the model reads it. The API refuses blank text, so that gives nothing. */
export const toUserBlocks = (block: PromptBlock, mention: Mention | undefined): ReadonlyArray<UserBlock> =>
  [toUserBlock(block, mention)].filter((result) => !isBlank(result))

/** Its words, without what is attached. */
export const typedIn = (prompt: Prompt): string =>
  prompt.map((block) => (block.type === "text" ? block.text : "")).join("")

/** A session's title: the start of its first prompt. */
export const titleOf = (prompt: Prompt): string =>
  oneLine(typedIn(prompt), 80) || oneLine(prompt.map(uriOf).find(Boolean) ?? "", 80) || "Untitled"

/** A title that the user gave. It is redacted before it is cut, since half a key would no longer be recognised. */
export const titleFrom = (words: string, redact: (text: string) => string): string =>
  titleOf([{ type: "text", text: redact(words) }])
