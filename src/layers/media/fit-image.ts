/** Measures an image by its header, and has a worker thread scale one that does not fit. An interrupt ends the thread. */
import { Worker } from "node:worker_threads"
import { Effect, Option, type Semaphore } from "effect"
import { GIF } from "image-size/types/gif"
import { JPG } from "image-size/types/jpg"
import { PNG } from "image-size/types/png"
import { WEBP } from "image-size/types/webp"
import { imageBlock, leftOut } from "../../domain/files/image.ts"
import { MAX_IMAGE_BYTES, MAX_IMAGE_SIDE, MAX_SOURCE_IMAGE_PIXELS, SCALE_TIMEOUT_MS } from "../../domain/limits.ts"
import { type ImageBlock, textBlock, type UserBlock } from "../../domain/model/message.ts"
import { messageOf } from "../../domain/text.ts"
import type { Order, Scaled } from "./scale-worker.ts"

const WORKER = new URL("../media/scale-worker.cjs", import.meta.url)
/** A damaged JPEG is searched for its size byte by byte, on this thread. */
const HEADER_BYTES = 4 * 1024 * 1024
const FORMATS = { "image/png": PNG, "image/jpeg": JPG, "image/gif": GIF, "image/webp": WEBP }

const scale = (order: Order): Effect.Effect<Scaled, string> =>
  Effect.acquireUseRelease(
    // What the thread prints is dropped, since standard output may be the editor's connection.
    Effect.try({
      try: () => new Worker(WORKER, { execArgv: [], env: {}, stdout: true, stderr: true }),
      catch: messageOf,
    }),
    (worker) =>
      Effect.callback<Scaled, string>((resume) => {
        worker.on("message", (scaled: Scaled) => resume(Effect.succeed(scaled)))
        worker.on("error", (error) => resume(Effect.fail(messageOf(error))))
        worker.postMessage(order)
      }),
    (worker) => Effect.sync(() => void worker.terminate()),
  ).pipe(Effect.timeoutOrElse({ duration: SCALE_TIMEOUT_MS, orElse: () => Effect.fail("it took too long") }))

export const fitImage = (image: ImageBlock, turn: Semaphore.Semaphore): Effect.Effect<ReadonlyArray<UserBlock>> => {
  const { media_type: type, data } = image.source
  const bytes = Buffer.from(data, "base64")
  const size = Option.getOrUndefined(
    Option.liftThrowable(() => FORMATS[type].calculate(bytes.subarray(0, HEADER_BYTES)))(),
  )
  const isLight = bytes.length <= MAX_IMAGE_BYTES
  // Without its size it is not safe to decode, and is left for the API to judge.
  if (!size) return Effect.succeed([isLight ? image : leftOut("its header cannot be read")])
  const { width, height, orientation = 1 } = size
  const fits = isLight && Math.max(width, height) <= MAX_IMAGE_SIDE
  if (fits && orientation === 1) return Effect.succeed([image])
  if (width * height > MAX_SOURCE_IMAGE_PIXELS)
    return Effect.succeed([
      leftOut(`it has ${width}×${height} pixels, and the limit is ${MAX_SOURCE_IMAGE_PIXELS} in all`),
    ])

  return Effect.match(turn.withPermit(scale({ bytes, orientation, isPhoto: type === "image/jpeg" })), {
    onSuccess: ({ bytes: scaled, from, to }) => [
      ...(from === to ? [] : [textBlock(`[The image was scaled from ${from} to ${to} pixels.]`)]),
      imageBlock(scaled),
    ],
    onFailure: (why) => [fits ? image : leftOut(`it is too large, and could not be scaled: ${why}`)],
  })
}
