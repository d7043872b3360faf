/** Makes a prompt of a user's text and the files that it names. A file that a rule denies is not read at all. */
import { Effect } from "effect"
import { imageType } from "../../domain/files/image.ts"
import { isPdf } from "../../domain/files/pdf.ts"
import { loadText, readable } from "../../domain/files/text-file.ts"
import { type PathReading, type TypedPath, typedPaths } from "../../domain/files/typed-paths.ts"
import {
  MAX_ATTACHED_CHARS,
  MAX_ATTACHED_MEDIA_BYTES,
  MAX_EDIT_BYTES,
  MAX_GLOB_FILES,
  MAX_TYPED_PATHS,
  RESULT_CHARS_PER_WINDOW_TOKEN,
} from "../../domain/limits.ts"
import { absolute, basename, join, shorten } from "../../domain/path.ts"
import type { PromptBlock } from "../../domain/prompt.ts"
import { Disk, DiskError, type FileInfo } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { ModelClient } from "../../services/model-client.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { Permissions } from "../../services/session/permissions.ts"
import type { Attached } from "../../services/sessions.ts"
import type { TurnConfig } from "../../services/turn/turn-config.ts"
import { decideRead } from "../permissions/file-access.ts"

interface Found extends PathReading {
  readonly info: FileInfo
}

/** What is left for the rest of a prompt's files. */
interface Room {
  chars: number
  mediaBytes: number
}

const firstOnDisk = Effect.fnUntraced(function* ({ readings, isBare }: TypedPath) {
  const disk = yield* Disk
  const { cwd } = yield* CurrentSession
  const { home } = yield* Host
  for (const reading of readings) {
    const path = absolute(reading.path, cwd, home)
    // The path is normalised, so `@a and/..` would otherwise be taken for the folder.
    const info = /\s.*\.\./.test(reading.path) ? undefined : yield* disk.stat(path)
    if (info?.type === "file" || (info?.type === "folder" && !isBare)) return { ...reading, path, info }
  }
  return undefined
})

/** The names in a folder that the rules do not deny, each folder's with a slash. */
export const visibleIn = Effect.fnUntraced(function* (
  folder: string,
  isWanted: (name: string) => boolean,
  max: number,
): Effect.fn.Return<ReadonlyArray<string>, never, Disk | Permissions | TurnConfig> {
  const disk = yield* Disk
  const names: Array<string> = []
  for (const name of (yield* disk.list(folder)).filter(isWanted)) {
    const path = join(folder, name)
    if (names.length === max) break
    if ((yield* decideRead(path))._tag !== "Deny")
      names.push((yield* disk.stat(path))?.type === "folder" ? `${name}/` : name)
  }
  return names
})

const uriOf = ({ path, lines }: Found): string =>
  `file://${path.toWellFormed().split("/").map(encodeURIComponent).join("/")}${lines ? `#L${lines.join(":")}` : ""}`

const refusal = (message: string): DiskError => new DiskError({ message })

const textOf = Effect.fnUntraced(function* ({ path, lines, info }: Found) {
  if (info.type === "folder") {
    const names = yield* visibleIn(path, (name) => name !== ".git", MAX_GLOB_FILES + 1)
    return names.map((name, index) => (index < MAX_GLOB_FILES ? name : "[and more]")).join("\n")
  }
  if (info.size > MAX_EDIT_BYTES) return yield* refusal("It is too long.")
  const file = yield* loadText((yield* (yield* Disk).read(path, MAX_EDIT_BYTES)) ?? new Uint8Array())
  if (file === undefined) return yield* refusal("It is not text, an image or a PDF.")
  const text = readable(file).toWellFormed()
  if (lines === undefined) return text
  const all = text.replace(/\n$/, "").split("\n")
  return lines[0] > all.length
    ? yield* refusal(`It ends at line ${all.length}.`)
    : all.slice(lines[0] - 1, lines[1]).join("\n")
})

/** Undefined for a bare path that turns out to be no image. */
const blockOf = Effect.fnUntraced(function* (
  found: Found,
  isBare: boolean,
  room: Room,
): Effect.fn.Return<PromptBlock | undefined, DiskError, Disk | Permissions | TurnConfig> {
  const disk = yield* Disk
  const { path, info } = found
  const start = info.type === "file" ? yield* disk.peek(path) : new Uint8Array()
  const mimeType = imageType(start)
  if (!mimeType && isBare) return undefined
  if (mimeType || isPdf(start, path)) {
    if (info.size > room.mediaBytes) return yield* refusal("It is too large.")
    room.mediaBytes -= info.size
    const data = Buffer.from((yield* disk.read(path, MAX_ATTACHED_MEDIA_BYTES)) ?? []).toString("base64")
    return mimeType
      ? { type: "image", mimeType, data }
      : { type: "resource", resource: { uri: uriOf(found), blob: data } }
  }
  const text = yield* textOf(found)
  if (text.length > room.chars) return yield* refusal("It is too long.")
  room.chars -= text.length
  return { type: "resource", resource: { uri: uriOf(found), text } }
})

/** A command takes a file that stands among its words as an argument, as it does from an editor. */
const interleaved = (text: string, files: ReadonlyArray<readonly [Found, PromptBlock]>): ReadonlyArray<PromptBlock> => {
  const inline = files.filter(([, block]) => block.type !== "image")
  const between = (index: number): PromptBlock => ({
    type: "text",
    text: text.slice(inline[index - 1]?.[0].end ?? 0, inline[index]?.[0].start),
  })
  return [
    between(0),
    ...inline.flatMap(([, block], index) => [block, between(index + 1)]),
    ...files.flatMap(([, block]) => (block.type === "image" ? [block] : [])),
  ].filter((block) => block.type !== "text" || block.text !== "")
}

export const attachFiles = Effect.fnUntraced(function* (
  text: string,
  isCommand: boolean,
): Effect.fn.Return<Attached, never, CurrentSession | Disk | Host | Journal | ModelClient | Permissions | TurnConfig> {
  const { cwd } = yield* CurrentSession
  const { model } = (yield* Journal).state().options
  const files: Array<readonly [Found, PromptBlock]> = []
  const warnings: Array<string> = []
  const seen = new Set<string>()
  let room: Room | undefined

  for (const typed of typedPaths(text, MAX_TYPED_PATHS)) {
    const found = yield* firstOnDisk(typed)
    if (!found || seen.has(uriOf(found))) continue
    seen.add(uriOf(found))
    const name = shorten(found.path, cwd)
    const decision = yield* decideRead(found.path)
    if (decision._tag === "Deny") {
      warnings.push(`${name} was not attached: ${decision.why}.`)
      continue
    }
    room ??= {
      chars: Math.min(
        MAX_ATTACHED_CHARS,
        (yield* (yield* ModelClient).contextWindow(model)) * RESULT_CHARS_PER_WINDOW_TOKEN,
      ),
      mediaBytes: MAX_ATTACHED_MEDIA_BYTES,
    }
    const block = yield* Effect.catch(blockOf(found, typed.isBare, room), ({ message }) => {
      warnings.push(`The model gets only the path of ${name}. ${message}`)
      return Effect.succeed<PromptBlock>({ type: "resource_link", uri: uriOf(found), name: basename(found.path) })
    })
    if (block) files.push([found, block])
  }
  const prompt: Attached["prompt"] = isCommand
    ? interleaved(
        text,
        files.toSorted(([a], [b]) => a.start - b.start),
      )
    : [{ type: "text", text }, ...files.map(([, block]) => block)]
  return { prompt, warnings }
})
