/** What Chat Completions and Responses have in common. */
import { digest } from "../../../domain/digest.ts"
import {
  type Block,
  type ImageBlock,
  type Pdf,
  pdfIn,
  textBlock,
  type UserBlock,
} from "../../../domain/model/message.ts"
import type { Deltas } from "./deltas.ts"

export const dataUrl = ({ source }: ImageBlock): string => `data:${source.media_type};base64,${source.data}`

export const fileOf = ({ name, data }: Pdf): object => ({
  filename: name,
  file_data: `data:application/pdf;base64,${data}`,
})

export const isPlainText = (block: Block): boolean => block.type === "text" && !pdfIn(block)

export const textIn = (blocks: ReadonlyArray<Block>): string =>
  blocks.flatMap((block) => (block.type === "text" && !pdfIn(block) ? [block.text] : [])).join("\n\n")

/** Another provider's id may be too long. Its digest is the same in every request, so the cache holds. */
export const fitId = (id: string, maxLength: number): string =>
  id.length <= maxLength ? id : digest(id).slice(0, maxLength)

export interface UserParts {
  readonly results: ReadonlyArray<{ readonly id: string; readonly text: string }>
  readonly said: ReadonlyArray<UserBlock>
}

/** Most servers take only text as a call's result, so its images and PDFs go in the user's message that follows. */
export const splitResults = (content: ReadonlyArray<Block>): UserParts => ({
  results: content.flatMap((block) =>
    block.type === "tool_result" ? [{ id: block.tool_use_id, text: textIn(block.content) || "See the image." }] : [],
  ),
  said: content.flatMap((block): ReadonlyArray<UserBlock> => {
    if (block.type === "text" || block.type === "image") return [block]
    const images = block.type === "tool_result" ? block.content.filter((part) => !isPlainText(part)) : []
    return images.length > 0 ? [textBlock("From the result of a call above:"), ...images] : []
  }),
})

export interface Counts {
  /** With those that the cache served or took. */
  readonly prompt: number | undefined
  readonly output: number | undefined
  readonly cacheRead: number | undefined
  readonly cacheWrite: number | undefined
}

export const meterCounts = (deltas: Deltas, { prompt = 0, output, cacheRead = 0, cacheWrite = 0 }: Counts): void =>
  deltas.meter({ input: Math.max(0, prompt - cacheRead - cacheWrite), output, cacheRead, cacheWrite })
