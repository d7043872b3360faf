/** Lines over a pair of Node streams: stdio, or both ends of a local socket. */
import type { Readable, Writable } from "node:stream"
import * as NodeStream from "@effect/platform-node/NodeStream"
import { Effect, Stream } from "effect"
import { MAX_LINE_BYTES } from "../../domain/limits.ts"
import { lineSplitter } from "../../domain/lines.ts"
import type { Transport } from "../../services/transport.ts"
import { anyOf } from "../system/emitter.ts"

/** All that is written before the next tick then leaves in one system call. */
export const corkUntilNextTick = (output: Writable): void => {
  if (output.writableCorked) return
  output.cork()
  process.nextTick(() => output.uncork())
}

/** `write` stands in for the output's own, where that has been taken over. */
export const streamTransport = (
  input: Readable,
  output: Writable,
  write: (text: string) => void = (text) => output.write(text),
): Transport["Service"] => {
  const splitter = lineSplitter(MAX_LINE_BYTES)
  let isBroken = false
  input.on("error", () => {})
  output.on("error", () => (isBroken = true))
  const isOpen = (): boolean => !isBroken && output.writable

  return {
    halfDuplex: false,
    lines: Stream.suspend(() =>
      input.destroyed ? Stream.empty : NodeStream.fromReadable({ evaluate: () => input, closeOnDone: false }),
    ).pipe(Stream.ignore, Stream.map(splitter.push), Stream.concat(Stream.sync(splitter.end)), Stream.flattenIterable),
    send: (lines) =>
      Effect.sync(() => {
        if (lines.length === 0 || !isOpen()) return
        corkUntilNextTick(output)
        write(`${lines.join("\n")}\n`)
      }),
    drained: Effect.suspend(() =>
      isOpen() && output.writableNeedDrain ? anyOf(output, ["drain", "close", "error"]) : Effect.void,
    ),
  }
}
