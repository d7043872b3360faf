/** What `grep` and `glob` share: running ripgrep, and keeping to the files that the rules let the model see. */
import { Effect, Fiber, Glob, type Scope, Stream } from "effect"
import { SEARCH_TIMEOUT_MS } from "../../domain/limits.ts"
import { lineSplitter } from "../../domain/lines.ts"
import { basename, dirname, isInside, join, relative } from "../../domain/path.ts"
import { searchable } from "../../domain/permissions/policy.ts"
import { Disk } from "../../services/disk.ts"
import { Processes, type SpawnError } from "../../services/processes.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { ToolError } from "../../services/tool-error.ts"
import type { ToolReturn } from "../../services/tool-runner.ts"

const MAX_OUTPUT_LINE_BYTES = 16_384
const COMMON = ["--no-config", "--hidden", "--no-messages", "--no-ignore-messages", "--glob=!.git"]

/** Feeds each line of output to `take` until that returns false. */
export const ripgrep = Effect.fnUntraced(
  function* (
    args: ReadonlyArray<string>,
    take: (line: string) => boolean,
    stdin?: string,
  ): Effect.fn.Return<void, SpawnError | ToolError, CurrentSession | Processes | Scope.Scope> {
    const processes = yield* Processes
    const child = yield* processes.spawn({
      command: yield* processes.ripgrep,
      args: [...COMMON, ...args],
      cwd: (yield* CurrentSession).cwd,
      stdin: stdin === undefined ? undefined : { text: stdin },
    })
    const complaint = yield* Effect.forkChild(Stream.mkString(Stream.decodeText(child.stderr)))
    const splitter = lineSplitter(MAX_OUTPUT_LINE_BYTES)
    let wantsMore = true
    yield* Stream.runForEachWhile(child.stdout, (chunk) =>
      Effect.sync(() => {
        wantsMore = splitter.push(chunk).every((line) => typeof line !== "string" || take(line))
        return wantsMore
      }),
    )
    if (!wantsMore) return
    const message = (yield* Fiber.join(complaint)).trim()
    if ((yield* child.exit).code === 2 && message) return yield* new ToolError({ message })
  },
  Effect.scoped,
  Effect.timeoutOrElse({
    duration: SEARCH_TIMEOUT_MS,
    orElse: () => Effect.fail(new ToolError({ message: "The search took too long. Give it a narrower path." })),
  }),
)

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
