/** `Media` on this machine. Each half is loaded at its first use. */
import { Effect, Layer, Semaphore } from "effect"
import { Media } from "../../services/media.ts"

const loadFitImage = Effect.promise(() => import("./fit-image.ts"))

export const localMedia: Layer.Layer<Media> = Layer.sync(Media, () => {
  // A large image takes hundreds of megabytes while it is scaled.
  const oneAtATime = Semaphore.makeUnsafe(1)
  return {
    fit: (image) => Effect.flatMap(loadFitImage, ({ fitImage }) => fitImage(image, oneAtATime)),
    inspectPdf: (bytes) => Effect.promise(async () => (await import("./pdf-facts.ts")).pdfFacts(bytes)),
  }
})
