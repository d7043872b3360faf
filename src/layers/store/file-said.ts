/**
 * What the user and the model said in a log, without holding its session. Deltas and the output of tools are most of any
 * log, so the few records that matter are found in its bytes, and only those are decoded.
 */
import * as fs from "node:fs"
import { Effect } from "effect"
import { referencesIn, withContents } from "../../domain/session/content.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { emptyReading, readRecord } from "../../domain/session/log-records.ts"
import type { SessionLog } from "../../services/session-store.ts"
import { orUndefined, withFile } from "../system/syscalls.ts"

const CHUNK_BYTES = 4 * 1024 * 1024
const LINE_END = 10
const MARKS = ["Prompted", "Steered", "Replied"].map((kind) => Buffer.from(`"_tag":"${kind}"`))

const textsOf = (event: SessionEvent): ReadonlyArray<string> => {
  if (event._tag === "Replied") return event.blocks.flatMap((block) => (block.type === "text" ? block.text : []))
  if (event._tag !== "Prompted" && event._tag !== "Steered") return []
  return event.prompt.flatMap((block) => (block.type === "text" ? block.text : []))
}

/** `lines` ends at the end of a line. */
const textsIn = (lines: Buffer): ReadonlyArray<string> => {
  const reading = emptyReading()
  for (const mark of MARKS) {
    for (let at = lines.indexOf(mark); at >= 0; at = lines.indexOf(mark, at)) {
      const start = lines.lastIndexOf(LINE_END, at) + 1
      at = lines.indexOf(LINE_END, at)
      readRecord(reading, lines.toString("utf8", start, at))
    }
  }
  return reading.events.flatMap(textsOf)
}

const readTexts = (fd: number): ReadonlyArray<string> => {
  const { size } = fs.fstatSync(fd)
  const texts: Array<ReadonlyArray<string>> = []
  let position = 0
  let wanted = CHUNK_BYTES
  while (position < size) {
    const buffer = Buffer.allocUnsafe(Math.min(wanted, size - position))
    const chunk = buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, position))
    const whole = chunk.lastIndexOf(LINE_END) + 1
    if (whole === 0 && chunk.length < wanted) break
    texts.push(textsIn(chunk.subarray(0, whole)))
    position += whole
    // One record may be longer than a chunk.
    wanted = whole === 0 ? wanted * 2 : CHUNK_BYTES
  }
  return texts.flat()
}

/** Nothing for a log that cannot be read. */
export const saidIn = Effect.fnUntraced(function* (
  path: string,
  content: SessionLog["content"],
): Effect.fn.Return<ReadonlyArray<string>> {
  const texts = orUndefined(() => withFile(path, "r", readTexts)) ?? []
  const contents = new Map<string, string>()
  for (const { digest } of referencesIn(texts))
    contents.set(digest, (yield* Effect.orElseSucceed(content(digest), () => "")) ?? "")
  return contents.size === 0 ? texts : withContents(texts, contents)
})
