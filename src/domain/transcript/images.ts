/**
 * The images in a model's history, among which its PDFs count. They take few tokens and many bytes, so the window alone
 * does not bound them.
 */
import { type Block, type Message, pdfIn, textBlock, type UserBlock } from "../model/message.ts"
import { referencedChars } from "../session/content.ts"

const sizeOf = (block: Block): number => {
  const data = block.type === "image" ? block.source.data : (pdfIn(block)?.data ?? "")
  return referencedChars(data) || data.length
}

const isImage = (block: Block): boolean => block.type === "image" || pdfIn(block) !== undefined

const partsOf = (block: Block): ReadonlyArray<Block> => (block.type === "tool_result" ? block.content : [block])

const IMAGE_TOKENS = 1600
/** A model is shown each page as text and as a picture. */
export const PAGE_TOKENS = 2500

/** What an image or a PDF is taken to use of the window. Undefined for any other block. */
export const imageTokens = (block: Block): number | undefined => {
  const pdf = pdfIn(block)
  if (pdf) return pdf.pages * PAGE_TOKENS
  return block.type === "image" ? IMAGE_TOKENS : undefined
}

export const imagesIn = (blocks: ReadonlyArray<Block>): ReadonlyArray<Block> => {
  const images: Array<Block> = []
  for (const block of blocks) for (const part of partsOf(block)) if (isImage(part)) images.push(part)
  return images
}

/** In characters of base64, as they are sent. */
export const imageChars = (blocks: ReadonlyArray<Block>): number =>
  imagesIn(blocks).reduce((sum, image) => sum + sizeOf(image), 0)

/** A message never changes, and is weighed at every step. */
const weighed = new WeakMap<Message, number>()

export const imageCharsOf = (message: Message): number => {
  const chars = weighed.get(message) ?? imageChars(message.content)
  weighed.set(message, chars)
  return chars
}

type Change = (block: UserBlock) => UserBlock

/** `change` sees the images from the first to the last. */
export const mapImages = (messages: ReadonlyArray<Message>, change: Change): ReadonlyArray<Message> =>
  messages.map(({ role, content }) => ({
    role,
    content: content.map((block) => {
      if (block.type === "tool_result") return { ...block, content: block.content.map(change) }
      return block.type === "image" || (block.type === "text" && pdfIn(block)) ? change(block) : block
    }),
  }))

export const withoutPdf: Change = (block) => (block.type === "text" && block.pdf ? textBlock(block.text) : block)

export const hasPdf = (message: Message): boolean => imageCharsOf(message) > 0 && imagesIn(message.content).some(pdfIn)

/** For a model that takes no PDF. The other messages stay the same objects. */
export const withoutPdfs = (messages: ReadonlyArray<Message>): ReadonlyArray<Message> =>
  messages.flatMap((message) => (hasPdf(message) ? mapImages([message], withoutPdf) : [message]))

/** A change for `mapImages` that puts `note` for each image, and its own words for each PDF, until it has freed `chars`. */
export const freeing = (chars: number, note: UserBlock): Change => {
  let left = chars
  return (block) => {
    if (!isImage(block) || left <= 0) return block
    left -= sizeOf(block)
    return block.type === "image" ? note : withoutPdf(block)
  }
}
