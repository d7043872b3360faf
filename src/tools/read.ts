import { Effect, Schema, Stream } from "effect"
import { fileNeed } from "../agent/permissions/file-access.ts"
import { type Encoding, markOf, UTF8 } from "../domain/files/encoding.ts"
import { imageBlock, imageType } from "../domain/files/image.ts"
import { pager, type Pager } from "../domain/files/page.ts"
import { loadIconv, readable, versionOf } from "../domain/files/text-file.ts"
import { DEFAULT_PAGE_LINES, MAX_EDIT_BYTES, MAX_IMAGE_BYTES, MAX_SCAN_BYTES } from "../domain/limits.ts"
import { shorten } from "../domain/path.ts"
import { Disk } from "../services/disk.ts"
import { EditorFs } from "../services/editor-fs.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool, type Outcome, type ToolEffect } from "../services/tool-runner.ts"
import { record } from "../services/turn/conversation.ts"
import { chosenEncoding, encodingName, encodingNote, notInEncoding } from "./encodings.ts"
import { amount, filePath } from "./parameters.ts"

const readImage = Effect.fnUntraced(function* (path: string) {
  const block = imageBlock((yield* (yield* Disk).read(path, MAX_IMAGE_BYTES)) ?? "")
  return block.type === "image" ? { text: `The image ${path}:`, images: [block] } : { text: block.text, failed: true }
})

/** A file too large to hold is paged as it is read, and only so far. */
const readHuge = Effect.fnUntraced(function* (path: string, page: Pager, named: Encoding = UTF8) {
  const disk = yield* Disk
  const decode = (yield* loadIconv).chunkDecoder(markOf(yield* disk.peek(path)) ?? named.name) ?? UTF8.decode
  let scanned = 0
  yield* Stream.runForEachWhile(disk.chunks(path), (chunk) => {
    const piece = decode(chunk)
    if (scanned === 0 && piece.slice(0, 8192).includes("\0"))
      return Effect.fail(new ToolError({ message: `${path} is a binary file.` }))
    if (!page.push(piece)) return Effect.succeed(false)
    scanned += chunk.length
    return Effect.succeed(scanned < MAX_SCAN_BYTES)
  })
  const shown = page.finish()
  const lines = [
    shown,
    shown.includes("\ufffd") && `[${notInEncoding(named)}]`,
    scanned >= MAX_SCAN_BYTES && `[Only the first ${MAX_SCAN_BYTES} bytes were scanned. Use bash for the rest.]`,
  ]
  return { text: lines.filter(Boolean).join("\n") }
})

const readText = Effect.fnUntraced(function* (path: string, page: Pager, named: Encoding | undefined) {
  const file = yield* (yield* EditorFs).read(path, named)
  if (file === undefined) return yield* new ToolError({ message: `${path} does not exist.` })
  yield* record({ _tag: "Saw", path, digest: versionOf(file) })
  page.push(readable(file, named))
  return { text: page.finish() + encodingNote(file, named) }
})

export const read = defineTool({
  name: "read",
  description: `Reads a text file, unsaved changes included, or an image. Each line comes after its number and a tab. Gives up to ${DEFAULT_PAGE_LINES} lines and says how to go on.`,
  kind: "read",
  readOnly: true,
  input: Schema.Struct({
    path: filePath,
    offset: amount("The first line, from 1"),
    limit: amount("How many lines"),
    encoding: encodingName,
  }),
  title: ({ path }, place) => `Read ${shorten(place.resolve(path), place.cwd)}`,
  paths: ({ path }) => [path],
  needs: ({ path }, place) => Effect.all([fileNeed("Read", place.resolve(path))]),
  run: (input, call): ToolEffect<Outcome> =>
    Effect.gen(function* () {
      const disk = yield* Disk
      const path = call.resolve(input.path)
      const page = pager(input.offset || 1, input.limit || DEFAULT_PAGE_LINES, call.maxChars)
      const named = yield* chosenEncoding(input.encoding)
      const info = yield* disk.stat(path)
      if (info?.type !== "file") return yield* readText(path, page, named)
      if (imageType(yield* disk.peek(path))) return yield* readImage(path)
      return yield* info.size > MAX_EDIT_BYTES ? readHuge(path, page, named) : readText(path, page, named)
    }),
})
