import { Effect } from "effect"
import { toLf } from "../../domain/files/line-ends.ts"
import { decodeText, readable } from "../../domain/files/text-file.ts"
import { MAX_CONFIG_BYTES } from "../../domain/limits.ts"
import { Disk, type DiskError } from "../../services/disk.ts"

/** A text file that a person wrote, with LF line ends. Undefined when it is absent or is not text. */
export const readUserText = Effect.fnUntraced(function* (
  path: string,
): Effect.fn.Return<string | undefined, DiskError, Disk> {
  const disk = yield* Disk
  if ((yield* disk.stat(path))?.type !== "file") return undefined
  const bytes = yield* disk.read(path, MAX_CONFIG_BYTES)
  const file = bytes && decodeText(bytes)
  return file && toLf(readable(file)).replaceAll("\r", "\n").toWellFormed()
})
