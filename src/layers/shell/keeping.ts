/** For `--keep-jobs`: lets what a command has running outlive the agent, and words what came of that. */
import { Deferred, Effect, type Scope } from "effect"
import type { OwnChild } from "../../services/processes.ts"
import { ToolError } from "../../services/tool-error.ts"

const IN_SANDBOX =
  "It ran in the sandbox, which ends with Tandem, as do its network and its ports. Start it yourself, or in a mode other than auto."

/**
 * Offers a command to `keepers` until the scope closes. A sandboxed one has no `leave`. The deferred fails once the
 * command has been left, with what a later turn should know.
 */
export const offerToKeep = Effect.fnUntraced(function* (
  keepers: Set<Effect.Effect<string | undefined>>,
  title: string,
  leave: OwnChild["leave"] | undefined,
): Effect.fn.Return<Deferred.Deferred<never, ToolError>, never, Scope.Scope> {
  const left = yield* Deferred.make<never, ToolError>()
  const keep = leave
    ? Effect.matchEffect(leave, {
        onFailure: ({ message }) => Effect.succeed(`could not leave running: ${title}\n  ${message}`),
        onSuccess: (kept) => {
          if (!kept) return Effect.undefined
          const stop = `kill -TERM ${kept.groups.map((group) => `-${group}`).join(" ")}`
          const how = `${kept.outputPath ? `Its output goes to ${kept.outputPath}. ` : ""}Stop it with: ${stop}`
          const message = `No longer a job: it was left running when Tandem exited. ${how}`
          return Effect.as(Deferred.fail(left, new ToolError({ message })), `left running: ${title}\n  ${how}`)
        },
      })
    : Effect.succeed(`could not leave running: ${title}\n  ${IN_SANDBOX}`)
  yield* Effect.acquireRelease(
    Effect.sync(() => keepers.add(keep)),
    () => Effect.sync(() => keepers.delete(keep)),
  )
  return left
})
