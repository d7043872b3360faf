/** What a model is sent and what it answers, whoever provides it. These shapes are stored, and exported. */
import { Schema } from "effect"

const TextBlock = Schema.Struct({ type: Schema.Literal("text"), text: Schema.String })
type TextBlock = typeof TextBlock.Type

export const ImageBlock = Schema.Struct({
  type: Schema.Literal("image"),
  source: Schema.Struct({
    type: Schema.Literal("base64"),
    media_type: Schema.Literals(["image/png", "image/jpeg", "image/gif", "image/webp"]),
    data: Schema.String,
  }),
})
export type ImageBlock = typeof ImageBlock.Type

/** `data` is in base64. */
const Pdf = Schema.Struct({ name: Schema.String, data: Schema.String, pages: Schema.Int })
export type Pdf = typeof Pdf.Type

/** Text that has a `pdf` stands in for it, wherever the PDF cannot go: to most models, to a summary, or past a refusal. */
export const Words = Schema.Struct({ ...TextBlock.fields, pdf: Schema.optionalKey(Pdf) })
export type Words = typeof Words.Type

export const UserBlock = Schema.Union([Words, ImageBlock])
export type UserBlock = typeof UserBlock.Type

const ToolUse = Schema.Struct({
  type: Schema.Literal("tool_use"),
  id: Schema.String,
  name: Schema.String,
  input: Schema.Unknown,
})
export type ToolUse = typeof ToolUse.Type

/** What a provider needs back with a block that it made, such as a signature or an item's id. No other is sent it. */
const Native = Schema.Struct({
  api: Schema.String,
  model: Schema.String,
  fields: Schema.Record(Schema.String, Schema.Unknown),
})
export type Native = typeof Native.Type

const native = Schema.optionalKey(Native)

export const ReplyBlock = Schema.Union([
  Schema.Struct({ ...TextBlock.fields, native }),
  Schema.Struct({ ...ToolUse.fields, native }),
  Schema.Struct({ type: Schema.Literal("thinking"), thinking: Schema.String, signature: Schema.String, native }),
  Schema.Struct({ type: Schema.Literal("redacted_thinking"), data: Schema.String, native }),
])
export type ReplyBlock = typeof ReplyBlock.Type

export interface ToolResult {
  readonly type: "tool_result"
  readonly tool_use_id: string
  readonly content: ReadonlyArray<UserBlock>
  readonly is_error?: true
}

export type Block = UserBlock | ReplyBlock | ToolResult

export interface Message {
  readonly role: "user" | "assistant"
  readonly content: ReadonlyArray<Block>
}

export const ToolDefinition = Schema.Struct({
  name: Schema.String,
  description: Schema.String,
  input_schema: Schema.Record(Schema.String, Schema.Unknown),
})
export type ToolDefinition = typeof ToolDefinition.Type

export const Usage = Schema.Struct({
  input: Schema.Finite,
  output: Schema.Finite,
  cacheRead: Schema.Finite,
  cacheWrite: Schema.Finite,
})
export type Usage = typeof Usage.Type

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }

export const contextUsed = (usage: Usage): number => usage.input + usage.cacheRead + usage.cacheWrite

export const textBlock = (text: string): TextBlock => ({ type: "text", text })

/** The text blocks, joined. */
export const textIn = (blocks: ReadonlyArray<Block>): string =>
  blocks.map((block) => (block.type === "text" ? block.text : "")).join("")

export const pdfIn = (block: Block): Pdf | undefined => ("pdf" in block ? block.pdf : undefined)

export const isThinking = (block: Block): boolean => block.type === "thinking" || block.type === "redacted_thinking"

/** A reply as a provider that did not make it may see it. */
export const withoutReasoning = (content: ReadonlyArray<Block>): ReadonlyArray<Block> =>
  content.flatMap((block): ReadonlyArray<Block> => {
    if (isThinking(block)) return []
    if (!("native" in block)) return [block]
    const { native: _, ...plain } = block
    return [plain]
  })

export const isBlank = (block: Block): boolean => block.type === "text" && block.text.trim() === ""

/** Words from the agent rather than the user, marked so that the model can tell. */
export const reminder = (text: string): TextBlock => textBlock(`<system-reminder>\n${text}\n</system-reminder>`)
