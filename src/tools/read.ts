import { Effect, Schema, Stream } from "effect"
import { PDF_TOO_LARGE, pdfBlock, pdfRefusal } from "../agent/context/media.ts"
import { decideRead, fileNeed } from "../agent/permissions/file-access.ts"
import { unfilledNote } from "../domain/catalog/skill-catalog.ts"
import { type Encoding, markOf, UTF8 } from "../domain/files/encoding.ts"
import { imageBlock, imageType } from "../domain/files/image.ts"
import { describePath, looksAlike } from "../domain/files/near-paths.ts"
import { pager, type Pager } from "../domain/files/page.ts"
import { isPdf } from "../domain/files/pdf.ts"
import { loadIconv, readable, versionOf } from "../domain/files/text-file.ts"
import {
  DEFAULT_PAGE_LINES,
  MAX_EDIT_BYTES,
  MAX_PDF_BYTES,
  MAX_SCAN_BYTES,
  MAX_SOURCE_IMAGE_BYTES,
} from "../domain/limits.ts"
import { shorten } from "../domain/path.ts"
import { Disk } from "../services/disk.ts"
import { EditorFs } from "../services/editor-fs.ts"
import { Redactor } from "../services/redactor.ts"
import { ToolError } from "../services/tool-error.ts"
import { type Call, defineTool, type Outcome, type ToolReturn } from "../services/tool-runner.ts"
import { record } from "../services/turn/conversation.ts"
import { TurnConfig } from "../services/turn/turn-config.ts"
import { chosenEncoding, encodingName, encodingNote, notInEncoding } from "./files/encodings.ts"
import { nearPaths, suggestion } from "./files/missing-path.ts"
import { amount, plainAmount } from "./parameters.ts"

const readImage = Effect.fnUntraced(function* (path: string) {
  const block = imageBlock((yield* (yield* Disk).read(path, MAX_SOURCE_IMAGE_BYTES)) ?? "")
  return block.type === "image" ? { text: `The image ${path}:`, images: [block] } : { text: block.text, failed: true }
})

const readPdf = Effect.fnUntraced(function* (path: string, size: number) {
  if (size > MAX_PDF_BYTES) return yield* pdfRefusal(path, PDF_TOO_LARGE)
  const bytes = (yield* (yield* Disk).read(path, MAX_PDF_BYTES)) ?? new Uint8Array()
  return { text: `The PDF ${path}:`, documents: [yield* pdfBlock(path, bytes)] }
})

/** A file too large to hold is paged as it is read, and only so far. */
const readHuge = Effect.fnUntraced(function* (path: string, page: Pager, named: Encoding = UTF8) {
  const disk = yield* Disk
  const { redact } = yield* Redactor
  const decode = (yield* loadIconv).chunkDecoder(markOf(yield* disk.peek(path)) ?? named.name) ?? UTF8.decode
  let scanned = 0
  yield* Stream.runForEachWhile(disk.chunks(path), (chunk) => {
    const piece = decode(chunk)
    if (scanned === 0 && piece.slice(0, 8192).includes("\0"))
      return Effect.fail(new ToolError({ message: `${path} is a binary file.` }))
    if (!page.push(redact(piece))) return Effect.succeed(false)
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
  const { redact } = yield* Redactor
  const file = yield* (yield* EditorFs).read(path, named)
  if (file === undefined) return undefined
  yield* record({ _tag: "Saw", path, digest: versionOf(file) })
  // A key that a long line's cut goes through would no longer be recognised.
  page.push(redact(readable(file, named)))
  const skill = (yield* TurnConfig).catalog.skills.find((one) => one.path === path)
  return { text: page.finish() + encodingNote(file, named) + (skill ? unfilledNote(skill) : "") }
})

const Input = Schema.Struct({
  path: Schema.String,
  offset: amount("The first line, from 1"),
  limit: plainAmount,
  column: amount("To go on in a line that was cut"),
  encoding: encodingName,
})

/** Undefined for a file that does not exist. */
const readFile = Effect.fnUntraced(function* (
  path: string,
  input: typeof Input.Type,
  call: Call,
): ToolReturn<Outcome | undefined> {
  const disk = yield* Disk
  const window = { first: input.offset || 1, limit: input.limit || DEFAULT_PAGE_LINES, column: input.column }
  const page = pager(window, call.maxChars)
  const named = yield* chosenEncoding(input.encoding)
  const info = yield* disk.stat(path)
  if (info?.type !== "file") return yield* readText(path, page, named)
  const start = yield* disk.peek(path)
  if (imageType(start)) return yield* readImage(path)
  if (isPdf(start, path)) return yield* readPdf(path, info.size)
  return yield* info.size > MAX_EDIT_BYTES ? readHuge(path, page, named) : readText(path, page, named)
})

export const read = defineTool({
  name: "read",
  description: `Reads a text file, an image or a PDF. Each line comes after its number and a tab. Gives up to ${DEFAULT_PAGE_LINES} lines.`,
  kind: "read",
  readOnly: true,
  input: Input,
  title: ({ path }, place) => `Read ${shorten(place.resolve(path), place.cwd)}`,
  paths: ({ path }) => [path],
  needs: ({ path }, place) => Effect.all([fileNeed("Read", place.resolve(path))]),
  run: Effect.fnUntraced(function* (input, call) {
    const path = call.resolve(input.path)
    const found = yield* readFile(path, input, call)
    if (found) return found
    const near = yield* nearPaths(path, { isAuthorised: true })
    // Some models cannot type what tells the two apart, so a lone look-alike is read at once.
    const [twin, another] = near.filter((other) => looksAlike(path, other))
    const isClear = twin && !another && (yield* decideRead(twin))._tag === "Allow"
    const instead = isClear && (yield* readFile(twin, input, call))
    if (!instead) return yield* new ToolError({ message: `${path} does not exist.${suggestion(path, near, call)}` })
    return {
      ...instead,
      text: `[${path} does not exist. This is ${describePath(path, twin, call.cwd)}.]\n${instead.text}`,
    }
  }),
})
