/** `tandem worktrees` and `tandem worktrees tidy`. */
import { Effect } from "effect"
import { inert } from "../../../domain/text.ts"
import { describeMerge, type Worktree } from "../../../domain/worktree.ts"
import { projectOf } from "../../../layers/worktrees/open.ts"
import { reasonsToKeep, tidy, worktreesOf } from "../../../layers/worktrees/tidy.ts"
import type { Platform } from "../../../services/platform.ts"
import type { Invocation } from "../arguments.ts"
import { folderOf } from "../open-session.ts"
import { type CliProgram, err, EXIT, out, UsageError } from "../process.ts"

const describe = (worktree: Worktree, reasons: ReadonlyArray<string>, isTidying: boolean): string => {
  const { name, path } = worktree
  const why = reasons.join("; ").replaceAll("\n", " ")
  if (isTidying) return reasons.length === 0 ? `Removed ${name}.` : `Kept ${name}: ${why}`
  if (reasons.length === 0) return `${name}: clean and merged, so tandem worktrees tidy removes it\n  ${path}`
  return `${name}: ${why}\n  ${path}\n  ${describeMerge(worktree)}`
}

export const worktrees = ({ flags, words: [verb = "list", name] }: Invocation): CliProgram<Platform> =>
  Effect.gen(function* () {
    if (verb !== "list" && verb !== "tidy")
      return yield* new UsageError({ message: `worktrees takes list or tidy, not ${JSON.stringify(verb)}.` })
    const project = yield* projectOf(folderOf(flags))
    const chosen = (yield* worktreesOf(project)).filter((worktree) => (name ?? worktree.name) === worktree.name)
    if (chosen.length === 0 && name !== undefined)
      return yield* new UsageError({ message: `${project} has no worktree ${JSON.stringify(name)}.` })
    if (chosen.length === 0) yield* err(`${project} has no worktrees. tandem --worktree NAME starts one.\n`)

    const isTidying = verb === "tidy"
    let isAnyKept = false
    for (const worktree of chosen) {
      const reasons = yield* isTidying ? tidy(worktree) : reasonsToKeep(worktree)
      isAnyKept ||= reasons.length > 0
      const fields = { ...worktree, reasonsToKeep: reasons }
      yield* out(`${flags.json ? JSON.stringify(fields) : inert(describe(worktree, reasons, isTidying))}\n`)
    }
    return isTidying && name !== undefined && isAnyKept ? EXIT.failure : EXIT.ok
  })
