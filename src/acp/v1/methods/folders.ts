/** `_tandem/folders`: completes a path on the agent's machine, for a front end that cannot see its disk. */
import { Effect, Schema } from "effect"
import { MAX_FOLDER_COMPLETIONS, MAX_FOLDER_ENTRIES } from "../../../domain/limits.ts"
import { join, resolve } from "../../../domain/path.ts"
import { Disk } from "../../../services/disk.ts"
import { Host } from "../../../services/host.ts"
import { invalidParams, type ProtocolError } from "../../rpc/errors.ts"
import type { FolderCompletions } from "../wire.ts"

export const FoldersParams = Schema.Struct({ path: Schema.String })

/** As in a shell, what follows the last slash is the start of a name, and hidden folders need their dot. */
export const completeFolder = Effect.fnUntraced(function* ({
  path: typed,
}: typeof FoldersParams.Type): Effect.fn.Return<FolderCompletions, ProtocolError, Disk | Host> {
  const disk = yield* Disk
  const host = yield* Host
  const path = typed.replace(/^~(\/|$)/, () => `${host.home}/`)
  if (!path.startsWith("/")) return yield* invalidParams("Give the folder's whole path, starting with / or ~/.")
  const nameAt = path.lastIndexOf("/") + 1
  const folder = resolve(path.slice(0, nameAt))
  const start = path.slice(nameAt).toLowerCase()
  const isFolder = (candidate: string): Effect.Effect<boolean> =>
    Effect.map(disk.stat(candidate), (info) => info?.type === "folder")

  const matching = (yield* disk.list(folder)).filter(
    (name) => name.toLowerCase().startsWith(start) && name.startsWith(".") === start.startsWith("."),
  )
  const names = yield* Effect.filter(matching.slice(0, MAX_FOLDER_ENTRIES), (name) => isFolder(join(folder, name)))
  return {
    folder,
    exists: yield* isFolder(folder),
    names: names.toSorted((a, b) => a.localeCompare(b)).slice(0, MAX_FOLDER_COMPLETIONS),
    more: names.length > MAX_FOLDER_COMPLETIONS || matching.length > MAX_FOLDER_ENTRIES,
  }
})
