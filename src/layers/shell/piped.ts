/**
 * Runs a line with text on its stdin, and tells its stdout from its stderr. The sandbox has one pipe for both, so each
 * line of stderr travels in it between two marks. That also gives the line real pipes, which `/dev/stdin` needs.
 */
import { Effect, Fiber, Latch, type Scope, Stream } from "effect"
import type { Printed } from "../../domain/hooks/answer.ts"
import { MAX_HOOK_OUTPUT_BYTES } from "../../domain/limits.ts"
import { quoted } from "../../domain/shell/words.ts"
import type { Child } from "../../services/processes.ts"
import { ToolError } from "../../services/tool-error.ts"

/** A pipe takes a write of up to 512 bytes in one piece on any system, and of 4,096 on Linux. */
const PIECE_CHARS = 500
/** Follows the line's last words on stderr. A child left in the background keeps the pipe open, so its end cannot say so. */
const LAST = "\x1d"

const MARK_STDERR = String.raw`while IFS= read -r -n ${PIECE_CHARS} piece || [ -n "$piece" ]; do printf '\036%s\037' "$piece"; done`
// oxlint-disable-next-line no-control-regex
const MARKED = /\x1e([^\x1e\x1f]*)\x1f/g

export const withMarkedStderr = (line: string): string =>
  `{ cat | bash -c ${quoted([line])}; code=$?; echo ${LAST} >&2; exit $code; } 2> >(${MARK_STDERR})`

/** `child` runs such a line. */
export const pipeThrough = Effect.fnUntraced(function* (
  child: Child,
  input: string,
): Effect.fn.Return<Printed, ToolError, Scope.Scope> {
  const chunks: Array<Uint8Array> = []
  const isWhole = yield* Latch.make()
  let size = 0
  const keep = (chunk: Uint8Array): Effect.Effect<void, ToolError> =>
    (size += chunk.length) > MAX_HOOK_OUTPUT_BYTES
      ? Effect.fail(new ToolError({ message: `It printed more than ${MAX_HOOK_OUTPUT_BYTES} bytes, and was stopped.` }))
      : Effect.sync(() => {
          chunks.push(chunk)
          if (chunk.includes(LAST.charCodeAt(0))) isWhole.openUnsafe()
        })
  const reading = yield* Effect.forkScoped(Stream.runForEach(child.stdout, keep))
  yield* Effect.forkScoped(Effect.andThen(child.write(input), child.endInput))
  const exit = yield* Effect.raceFirst(child.exit, Effect.andThen(Fiber.join(reading), child.exit))
  yield* Effect.raceFirst(Fiber.join(reading), isWhole.await)

  const all = Buffer.concat(chunks).toString()
  const pieces = Array.from(all.matchAll(MARKED), ([, piece = ""]) =>
    piece.length < PIECE_CHARS ? `${piece}\n` : piece,
  )
  return { exit, stdout: all.replace(MARKED, ""), stderr: pieces.join("").replace(`${LAST}\n`, "") }
})
