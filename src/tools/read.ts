import { Effect, Schema, Stream } from "effect"
import { fileNeed } from "../agent/permissions/file-access.ts"
import { digest } from "../domain/digest.ts"
import { imageBlock, imageType } from "../domain/files/image.ts"
import { pager, type Pager } from "../domain/files/page.ts"
import { isBinary } from "../domain/files/text-file.ts"
import { DEFAULT_PAGE_LINES, MAX_EDIT_BYTES, MAX_IMAGE_BYTES, MAX_SCAN_BYTES } from "../domain/limits.ts"
import { shorten } from "../domain/path.ts"
import { Disk } from "../services/disk.ts"
import { EditorFs } from "../services/editor-fs.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool, type Outcome, type ToolEffect } from "../services/tool-runner.ts"
import { record } from "../services/turn/conversation.ts"
import { amount, filePath } from "./parameters.ts"

const readImage = Effect.fnUntraced(function* (path: string) {
  const block = imageBlock((yield* (yield* Disk).read(path, MAX_IMAGE_BYTES)) ?? "")
  return block.type === "image" ? { text: `The image ${path}:`, images: [block] } : { text: block.text, failed: true }
})

/** A file too large to hold is paged as it is read, and only so far. */
const readHuge = Effect.fnUntraced(function* (path: string, page: Pager) {
  const decoder = new TextDecoder()
  let scanned = 0
  yield* Stream.runForEachWhile((yield* Disk).chunks(path), (chunk) =>
    scanned === 0 && isBinary(chunk)
      ? Effect.fail(new ToolError({ message: `${path} is a binary file.` }))
      : Effect.sync(() => {
          if (!page.push(decoder.decode(chunk, { stream: true }))) return false
          scanned += chunk.length
          return scanned < MAX_SCAN_BYTES
        }),
  )
  const note =
    scanned < MAX_SCAN_BYTES ? "" : `\n[Only the first ${MAX_SCAN_BYTES} bytes were scanned. Use bash for the rest.]`
  return { text: page.finish() + note }
})

const readText = Effect.fnUntraced(function* (path: string, page: Pager) {
  const file = yield* (yield* EditorFs).read(path)
  if (file === undefined) return yield* new ToolError({ message: `${path} does not exist.` })
  yield* record({ _tag: "Saw", path, digest: digest(file.text) })
  page.push(file.text)
  return { text: page.finish() }
})

export const read = defineTool({
  name: "read",
  description: `Reads a text file, unsaved changes included, or an image. Each line comes after its number and a tab. Gives up to ${DEFAULT_PAGE_LINES} lines and says how to go on.`,
  kind: "read",
  readOnly: true,
  input: Schema.Struct({ path: filePath, offset: amount("The first line, from 1"), limit: amount("How many lines") }),
  title: ({ path }, place) => `Read ${shorten(place.resolve(path), place.cwd)}`,
  paths: ({ path }) => [path],
  needs: ({ path }, place) => Effect.all([fileNeed("Read", place.resolve(path))]),
  run: (input, call): ToolEffect<Outcome> =>
    Effect.gen(function* () {
      const disk = yield* Disk
      const path = call.resolve(input.path)
      const page = pager(input.offset || 1, input.limit || DEFAULT_PAGE_LINES)
      const info = yield* disk.stat(path)
      if (info?.type !== "file") return yield* readText(path, page)
      if (imageType(yield* disk.peek(path))) return yield* readImage(path)
      return yield* info.size > MAX_EDIT_BYTES ? readHuge(path, page) : readText(path, page)
    }),
})
