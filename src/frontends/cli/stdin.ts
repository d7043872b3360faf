/** The text that is piped to `-p`. None of it is dropped without a word. */
import { fstatSync } from "node:fs"
import * as NodeStream from "@effect/platform-node/NodeStream"
import { Effect, Option, Stream } from "effect"
import { decodeText, readable } from "../../domain/files/text-file.ts"
import { MAX_STDIN_BYTES, PIPE_FIRST_BYTE_MS, STDIN_FIRST_BYTE_MS } from "../../domain/limits.ts"
import { anyOf } from "../../layers/system/emitter.ts"
import { orUndefined } from "../../layers/system/syscalls.ts"
import { CommandError, err, UsageError } from "./process.ts"

const comesWithin = (millis: number): Effect.Effect<boolean> =>
  Effect.map(Effect.timeoutOption(anyOf(process.stdin, ["readable", "end", "error"]), millis), Option.isSome)

/**
 * A shell's pipe is there because its text is wanted, so the prompt is not sent without it. A socket is what a parent
 * program leaves open without meaning to write to it.
 */
const awaitFirstByte = Effect.gen(function* (): Effect.fn.Return<boolean, CommandError> {
  const stats = orUndefined(() => fstatSync(0))
  if (stats?.isFile() || (yield* comesWithin(STDIN_FIRST_BYTE_MS))) return true
  if (!stats?.isFIFO())
    return yield* Effect.as(
      err(`tandem: nothing came on stdin within ${STDIN_FIRST_BYTE_MS} ms, so it is not read.\n`),
      false,
    )
  const seconds = PIPE_FIRST_BYTE_MS / 1000
  yield* err(`tandem: waiting up to ${seconds} s for the pipe on stdin. Add < /dev/null if nothing will come.\n`)
  if (yield* comesWithin(PIPE_FIRST_BYTE_MS - STDIN_FIRST_BYTE_MS)) return true
  return yield* new CommandError({
    message: `nothing came through the pipe on stdin within ${seconds} s, so the prompt was not sent. Pass a slower command's output through a file, or add < /dev/null.`,
  })
})

/** With no prompt, stdin is the prompt, and is waited for without end. */
export const readStdin = Effect.fnUntraced(function* (
  hasPrompt: boolean,
): Effect.fn.Return<string, CommandError | UsageError> {
  const { stdin } = process
  if (stdin.isTTY || (hasPrompt && !(yield* awaitFirstByte))) return ""
  const chunks: Array<Uint8Array> = []
  let size = 0
  const bytes = stdin.readableEnded ? Stream.empty : Stream.ignore(NodeStream.fromReadable({ evaluate: () => stdin }))
  yield* Stream.runForEachWhile(bytes, (chunk) =>
    Effect.sync(() => {
      chunks.push(chunk)
      size += chunk.length
      return size <= MAX_STDIN_BYTES
    }),
  )
  if (size > MAX_STDIN_BYTES)
    return yield* new UsageError({ message: `stdin is over the limit of ${MAX_STDIN_BYTES} bytes.` })
  const piped = decodeText(Buffer.concat(chunks))
  return piped ? readable(piped) : yield* new UsageError({ message: "stdin is not text." })
})
