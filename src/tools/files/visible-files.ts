/** Keeps a search to the files that the model asked for, and that the rules let it see. */
import { Effect, Glob } from "effect"
import { basename, dirname, isInside, join, relative } from "../../domain/path.ts"
import { searchable } from "../../domain/permissions/policy.ts"
import { Disk } from "../../services/disk.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { ToolError } from "../../services/tool-error.ts"
import type { ToolReturn } from "../../services/tool-runner.ts"

/**
 * Tests paths below `root` against a glob and the rules. A glob without a slash matches names at any depth.
 * `isBuffer` says that `root` is a file in an editor, which the disk may not have.
 */
export const visibleBelow = Effect.fnUntraced(function* (
  root: string,
  pattern: string | undefined,
  isBuffer = false,
): ToolReturn<(path: string) => boolean> {
  const disk = yield* Disk
  const policy = yield* (yield* Permissions).policy
  const type = isBuffer ? "file" : (yield* disk.stat(root))?.type
  const realRoot = yield* disk.realPath(root)
  if (type === "other") return yield* new ToolError({ message: `${root} is not a regular file or a folder.` })

  const glob = Glob.make(pattern?.replace(/^!|^\.\//, "") ?? "*", { dot: true })
  const from = type === "file" ? dirname(root) : root
  const name = (path: string): string => {
    if (glob.pattern.startsWith("/")) return path
    return glob.pattern.includes("/") ? relative(from, path) : basename(path)
  }
  const isSearchable = searchable({ _tag: "Read", path: root, real: realRoot }, policy)
  return (path) => {
    if (!isInside(root, path) || Glob.match(glob, name(path)) === (pattern?.startsWith("!") ?? false)) return false
    // ripgrep follows no link below its root, so this is the real path.
    return isSearchable({ _tag: "Read", path, real: join(realRoot, relative(root, path)) })
  }
})
