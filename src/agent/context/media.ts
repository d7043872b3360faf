/** Makes images and PDFs fit for the session's model, wherever they come from, or says why they cannot be shown. */
import { Effect } from "effect"
import { MAX_PDF_BYTES, MAX_PDF_PAGES } from "../../domain/limits.ts"
import type { UserBlock, Words } from "../../domain/model/message.ts"
import { basename } from "../../domain/path.ts"
import { head } from "../../domain/text.ts"
import { PAGE_TOKENS } from "../../domain/transcript/images.ts"
import { Media } from "../../services/media.ts"
import { ModelClient } from "../../services/model-client.ts"
import type { Journal } from "../../services/session/journal.ts"
import { ToolError } from "../../services/tool-error.ts"
import type { Outcome } from "../../services/tool-runner.ts"
import type { Conversation } from "../../services/turn/conversation.ts"
import { currentModel } from "../model/current-model.ts"

export const fitImages = Effect.fnUntraced(function* (
  blocks: ReadonlyArray<UserBlock>,
): Effect.fn.Return<ReadonlyArray<UserBlock>, never, Media> {
  const media = yield* Media
  const fitted = yield* Effect.forEach(blocks, (block) =>
    block.type === "image" ? media.fit(block) : Effect.succeed([block]),
  )
  return fitted.flat()
})

export const withFittedImages = (outcome: Outcome): Effect.Effect<Outcome, never, Media> =>
  outcome.images?.length
    ? Effect.map(fitImages(outcome.images), (blocks) => ({
        ...outcome,
        text: [outcome.text, ...blocks.map((block) => block.type === "text" && block.text)].filter(Boolean).join("\n"),
        images: blocks.filter((block) => block.type === "image"),
      }))
    : Effect.succeed(outcome)

/** One PDF may take this much of the window. */
const PDF_SHARE = 0.5

export const PDF_TOO_LARGE = `it is over ${MAX_PDF_BYTES} bytes`

const notShown = (source: string, why: string): string =>
  `The PDF ${source} is not shown: ${why}. ${source.startsWith("/") ? "With bash," : "With bash and a copy on disk,"} \`pdftotext -layout -f FIRST -l LAST FILE -\` gives its text, and \`pdftoppm -png\` makes images of pages.`

export const pdfRefusal = (source: string, why: string): ToolError => new ToolError({ message: notShown(source, why) })

/** `source` is its path or its address. */
export const pdfBlock = Effect.fnUntraced(function* (
  source: string,
  bytes: Uint8Array,
): Effect.fn.Return<Words, ToolError, Conversation | Journal | Media | ModelClient> {
  const client = yield* ModelClient
  const { model } = yield* currentModel
  if (!(yield* client.takesPdfs?.(model) ?? Effect.succeed(false)))
    return yield* pdfRefusal(source, "this model is not known to take PDFs")
  if (bytes.length > MAX_PDF_BYTES) return yield* pdfRefusal(source, PDF_TOO_LARGE)
  const { pages, isEncrypted } = yield* (yield* Media).inspectPdf(bytes)
  if (isEncrypted) return yield* pdfRefusal(source, "it is encrypted")
  if (pages === 0) return yield* pdfRefusal(source, "no page was found in it, so it may be damaged")
  const room = Math.min(MAX_PDF_PAGES, Math.floor(((yield* client.contextWindow(model)) * PDF_SHARE) / PAGE_TOKENS))
  if (pages > room) return yield* pdfRefusal(source, `it has about ${pages} pages, and there is room for ${room}`)
  // Some APIs tell a file's type by its name.
  const name = `${head(basename(source).replace(/\.pdf\b.*$/is, ""), 100) || "document"}.pdf`
  const text = `[${notShown(source, "it could not be sent to this model")}]`
  return { type: "text", text, pdf: { name, pages, data: Buffer.from(bytes).toString("base64") } }
})
