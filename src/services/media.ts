import { Context, type Effect } from "effect"
import type { ImageBlock, UserBlock } from "../domain/model/message.ts"

export interface PdfFacts {
  /** Zero if none can be found. It may count a page twice, if the file was saved again with changes to it. */
  readonly pages: number
  readonly isEncrypted: boolean
}

/** Looks into images and PDFs. */
export class Media extends Context.Service<
  Media,
  {
    /** The image upright and within what every API takes, after a note if it was scaled. Or only a note of why not. */
    readonly fit: (image: ImageBlock) => Effect.Effect<ReadonlyArray<UserBlock>>
    readonly inspectPdf: (bytes: Uint8Array) => Effect.Effect<PdfFacts>
  }
>()("tandem/Media") {}
