/** Reads requests' bodies in bounded time and memory, however their callers cut them up or hold them back. */
import { Data, Effect, Stream } from "effect"
import type { HttpServerError, HttpServerRequest } from "effect/http"
import {
  MAX_BODIES_BYTES,
  MAX_LINE_BYTES,
  MIN_BODY_PROGRESS_BYTES,
  REQUEST_HEAD_TIMEOUT_MS,
} from "../../../domain/limits.ts"

export class BodyError extends Data.TaggedError("BodyError")<{
  readonly reason: "too_large" | "too_slow" | "no_room"
}> {}

export type ReadBody = (
  request: HttpServerRequest.HttpServerRequest,
) => Effect.Effect<string, BodyError | HttpServerError.HttpServerError>

/** All the bodies that one reader is reading share a budget. */
export const makeBodyReader = (): ReadBody => {
  let held = 0
  return Effect.fnUntraced(function* (request) {
    if (Number(request.headers["content-length"]) > MAX_LINE_BYTES) return yield* new BodyError({ reason: "too_large" })
    // One buffer that doubles: a list of the pieces would take many times their size if each were a byte.
    let body = Buffer.alloc(0)
    let length = 0
    const take = (piece: Uint8Array): Effect.Effect<void, BodyError> => {
      const needed = length + piece.length
      if (needed > MAX_LINE_BYTES) return Effect.fail(new BodyError({ reason: "too_large" }))
      if (needed > body.length) {
        const size = Math.min(Math.max(needed, 2 * body.length), MAX_LINE_BYTES)
        if (size > MIN_BODY_PROGRESS_BYTES && held + size - body.length > MAX_BODIES_BYTES)
          return Effect.fail(new BodyError({ reason: "no_room" }))
        held += size - body.length
        body = Buffer.concat([body], size)
      }
      body.set(piece, length)
      length = needed
      return Effect.void
    }
    const untilTooSlow = Effect.gen(function* () {
      for (let before = -Infinity; length - before >= MIN_BODY_PROGRESS_BYTES;) {
        before = length
        yield* Effect.sleep(REQUEST_HEAD_TIMEOUT_MS)
      }
      return yield* new BodyError({ reason: "too_slow" })
    })
    yield* Effect.raceFirst(Stream.runForEach(request.stream, take), untilTooSlow).pipe(
      Effect.ensuring(Effect.sync(() => (held -= body.length))),
    )
    return body.toString("utf8", 0, length)
  })
}
