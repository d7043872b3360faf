/** Runs the ripgrep that is installed with Tandem, in bounded time. */
import { Effect, Fiber, type Scope, Stream } from "effect"
import { SEARCH_TIMEOUT_MS } from "../../domain/limits.ts"
import { lineSplitter } from "../../domain/lines.ts"
import { Processes, type SpawnError } from "../../services/processes.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { ToolError } from "../../services/tool-error.ts"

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
