/** Images from the clipboard. Each stands in the draft as a mark, and is kept for this run, so a recalled prompt has it too. */
import { digest } from "../../../domain/digest.ts"
import { imageType } from "../../../domain/files/image.ts"
import type { PromptBlock } from "../../../domain/prompt.ts"
import type { Attached } from "../../../services/sessions.ts"

export interface PastedImages {
  /** Gives its mark. */
  readonly add: (bytes: Uint8Array) => string
  readonly markedIn: (text: string) => Attached
}

export const makePastedImages = (): PastedImages => {
  const images = new Map<string, PromptBlock>()
  return {
    add: (bytes) => {
      const mark = `[image ${digest(bytes).slice(0, 6)}]`
      images.set(mark, { type: "image", mimeType: imageType(bytes) ?? "", data: Buffer.from(bytes).toString("base64") })
      return mark
    },
    markedIn: (text) => {
      const marks = [...new Set(text.match(/\[image [\da-f]{6}\]/g))]
      return {
        prompt: marks.flatMap((mark) => images.get(mark) ?? []),
        warnings: marks
          .filter((mark) => !images.has(mark))
          .map((mark) => `${mark} was pasted in another run, and is not attached. Paste it again.`),
      }
    },
  }
}
