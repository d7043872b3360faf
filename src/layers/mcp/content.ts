/** A server's results as blocks for the model. Nothing is dropped without a note, and nothing is said twice. */
import { isUtf8 } from "node:buffer"
import { isDeepStrictEqual } from "node:util"
import * as Sdk from "@modelcontextprotocol/sdk/types.js"
import { Option, Predicate } from "effect"
import { imageBlock, imageType } from "../../domain/files/image.ts"
import { isPdf } from "../../domain/files/pdf.ts"
import { parseJson, toJson } from "../../domain/json.ts"
import { textBlock, type UserBlock } from "../../domain/model/message.ts"
import { oneLine } from "../../domain/text.ts"

const MAX_DESCRIPTION_CHARS = 300

export const describeResource = ({ uri, name, mimeType, description }: Sdk.Resource): string =>
  `${uri} (${[name, mimeType].filter(Boolean).join(", ")})${description ? `: ${oneLine(description, MAX_DESCRIPTION_CHARS)}` : ""}`

export const contentsBlock = (contents: Sdk.TextResourceContents | Sdk.BlobResourceContents): UserBlock => {
  if ("text" in contents) return textBlock(contents.text)
  const bytes = Buffer.from(contents.blob, "base64")
  if (imageType(bytes)) return imageBlock(bytes)
  if (isUtf8(bytes) && !bytes.includes(0) && !isPdf(bytes, contents.uri)) return textBlock(bytes.toString())
  return textBlock(`[${bytes.length} bytes of ${contents.mimeType ?? "binary data"} left out]`)
}

export const namedContents = (contents: Sdk.TextResourceContents | Sdk.BlobResourceContents): Array<UserBlock> => [
  textBlock(`[Resource ${contents.uri}]`),
  contentsBlock(contents),
]

export const toBlocks = (content: Sdk.ContentBlock): ReadonlyArray<UserBlock> => {
  switch (content.type) {
    case "text":
      return [textBlock(content.text)]
    case "image":
      return [imageBlock(content.data)]
    case "resource":
      return namedContents(content.resource)
    case "resource_link":
      return [textBlock(`[Link to the resource ${describeResource(content)}]`)]
    default:
      return [textBlock(`[${content.type} content left out]`)]
  }
}

const asJson = (value: unknown): string => JSON.stringify(toJson(value))
const parsed = (text: string): unknown => Option.getOrElse(parseJson(text), () => text)
const unspaced = (text: string): string => text.replace(/\s+/g, "")

/** The SDKs wrap a value that is no object in one with a single key, and give a list as one block an item. */
const isRepeated = (structured: unknown, items: ReadonlyArray<unknown>, texts: ReadonlyArray<string>): boolean => {
  const values = Predicate.isObject(structured) ? Object.values(structured) : []
  const meanings = [structured, ...(values.length === 1 ? values : [])]
  const readings = [items, texts, texts.map(parsed), ...texts, ...texts.map(parsed)]
  if (meanings.some((meaning) => readings.some((reading) => isDeepStrictEqual(meaning, reading)))) return true
  return unspaced(texts.join("")).includes(unspaced(asJson(structured)))
}

const itemsOf = ({ content }: Sdk.Result): ReadonlyArray<unknown> => (content ? [content].flat() : [])

export const linksToResource = (result: Sdk.Result): boolean =>
  itemsOf(result).some((item) => Predicate.isObject(item) && item.type === "resource_link")

/** The SDK's own reading would refuse a whole result for one block of a kind that it does not know. */
export const blocksOf = (result: Sdk.Result): ReadonlyArray<UserBlock> => {
  const items = itemsOf(result)
  const blocks = items.flatMap((item) => {
    const block = Sdk.ContentBlockSchema.safeParse(item)
    return block.success ? toBlocks(block.data) : [textBlock(asJson(item))]
  })
  const structured = result.structuredContent ?? undefined
  if (structured === undefined) return blocks
  const texts = blocks.flatMap((block) => (block.type === "text" ? [block.text] : []))
  return items.length > 0 && isRepeated(structured, items, texts) ? blocks : [...blocks, textBlock(asJson(structured))]
}
