/** The images in a model's history. They count few tokens and many bytes, so the window alone does not bound them. */
import type { Block, ImageBlock, Message, UserBlock } from "../model/message.ts"
import { referencedChars } from "./content.ts"

const sizeOf = ({ source: { data } }: ImageBlock): number => referencedChars(data) || data.length

const partsOf = (block: Block): ReadonlyArray<Block> => (block.type === "tool_result" ? block.content : [block])

/** What one image is taken to use of the window. */
export const IMAGE_TOKENS = 1600

export const imagesIn = (blocks: ReadonlyArray<Block>): ReadonlyArray<ImageBlock> => {
  const images: Array<ImageBlock> = []
  for (const block of blocks) for (const part of partsOf(block)) if (part.type === "image") images.push(part)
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
      return block.type === "image" ? change(block) : block
    }),
  }))

/** A change for `mapImages` that puts `note` for each image until it has freed `chars`. */
export const freeing = (chars: number, note: UserBlock): Change => {
  let left = chars
  return (block) => {
    if (block.type !== "image" || left <= 0) return block
    left -= sizeOf(block)
    return note
  }
}
