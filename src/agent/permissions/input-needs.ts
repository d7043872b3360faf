/**
 * What typing into a job needs permission for. The job may be a shell, so its input is judged as a command line:
 * together with what it completes, and under deny and ask rules together with all that was typed before.
 */
import { Effect } from "effect"
import { decide } from "../../domain/permissions/policy.ts"
import type { Need } from "../../domain/permissions/rules.ts"
import type { JobProcess } from "../../services/session/jobs.ts"
import { Permissions } from "../../services/session/permissions.ts"
import type { ToolReturn } from "../../services/tool-runner.ts"
import { lineNeeds, needsOfText } from "./line-needs.ts"

const GOES_ON = /(\\|\||&&)\s*$/

/** The end of `typed` that a shell would not have run yet. */
const unfinished = (typed: string): string => {
  const lines = typed.split("\n")
  return lines.slice(lines.slice(0, -1).findLastIndex((line) => !GOES_ON.test(line.slice(-80))) + 1).join("\n")
}

export const inputNeeds = Effect.fnUntraced(function* (
  job: JobProcess,
  input: string,
  cwd: string,
): ToolReturn<ReadonlyArray<Need>> {
  const policy = yield* (yield* Permissions).policy
  const typed = job.typed()
  const command = unfinished(typed) + input
  const { byRules, restricted } = yield* needsOfText(command, cwd)
  const outside: Need = { _tag: "Place", where: "outside", why: "This job runs with all your rights." }
  const inAuto = job.isSandboxed ? lineNeeds({ command }, cwd) : Effect.succeed([restricted, outside])
  const own = policy.mode === "auto" ? yield* inAuto : byRules
  if (policy.rules.deny.length + policy.rules.ask.length === 0) return own

  // An open quotation or an earlier `cd` changes what this input does.
  const earlier = `${job.line}\n${typed}`
  const before = (yield* needsOfText(earlier, cwd)).restricted
  const whole = (yield* needsOfText(earlier + input, cwd)).restricted
  // What the user has already answered is not asked again with every later input.
  const isAnswered = [before, whole].every((need) => decide([need], policy)._tag === "Ask")
  return isAnswered ? own : [...own, whole]
})
