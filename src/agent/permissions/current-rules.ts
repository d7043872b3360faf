/** The rules of the settings and of the session, each tied to the folders that its paths start from. */
import { Effect } from "effect"
import { isInside } from "../../domain/path.ts"
import { fixedPaths, type Reach } from "../../domain/permissions/path-patterns.ts"
import type { Policy } from "../../domain/permissions/policy.ts"
import { parseRule, type Rule } from "../../domain/permissions/rules.ts"
import type { EventOf, Verdict } from "../../domain/session/events.ts"
import { inProject, inWorktree } from "../../domain/worktree.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { Configuration } from "../../services/settings.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"

type CurrentRules = Pick<Policy, "rules" | "answers">
type Remembered = ReadonlyArray<EventOf<"Remembered">>

const isAnswer = ({ verdict, typed }: EventOf<"Remembered">): boolean => verdict === "allow" && !typed

/** The effect that it gives works them out again only for a new turn or a new rule. */
export const makeCurrentRules: Effect.Effect<
  Effect.Effect<CurrentRules, never, TurnConfig>,
  never,
  CurrentSession | Disk | Host | Journal
> = Effect.gen(function* () {
  const { cwd, worktree } = yield* CurrentSession
  const disk = yield* Disk
  const { home } = yield* Host
  const journal = yield* Journal
  let latest: { settings: Configuration; remembered: Remembered; rules: CurrentRules } | undefined

  const anchor = Effect.fnUntraced(function* (rule: Rule, folders: ReadonlyArray<string>, reach: Reach) {
    if (rule.pattern === undefined || (rule.tool !== "read" && rule.tool !== "edit")) return [rule]
    const placed = { ...rule, bases: [...new Set([...rule.bases, ...folders])] }
    const links = new Map<string, string>()
    /** A rule that spells out a place in the user's tree holds for the same place in the worktree. */
    const twins = new Map<string, string>()
    const reachesDown = reach === "restricts" && rule.pattern.includes("**/")
    for (const path of fixedPaths(rule.pattern, placed, reach)) {
      const real = yield* disk.realPath(path)
      if (real !== path) links.set(path, real)
      if (worktree && isInside(worktree.project, real)) twins.set(path, inWorktree(real, worktree))
      else if (worktree && reachesDown && isInside(real, worktree.project)) twins.set(path, worktree.path)
    }
    return [{ ...placed, links }, ...(twins.size > 0 ? [{ ...placed, links: twins }] : [])]
  })

  const gather = Effect.fnUntraced(function* (settings: Configuration, remembered: Remembered) {
    const realCwd = yield* disk.realPath(cwd)
    const own = [realCwd, cwd, yield* disk.realPath(settings.projectRoot), settings.projectRoot]
    // What is denied in a worktree must not be within reach in the user's tree.
    const folders = [...own, ...own.map((folder) => inProject(folder, worktree))]
    const parsed = (entries: Remembered): ReadonlyArray<Rule> =>
      entries.flatMap(({ rule }) => parseRule(rule, realCwd, home) ?? [])
    // What was answered in this session comes before what was saved.
    const kept = settings.saved.filter(({ rule }) => !remembered.some((entry) => entry.rule === rule))
    const savedFor = (verdict: Verdict): Effect.Effect<ReadonlyArray<Rule>> =>
      Effect.map(
        Effect.forEach(
          kept.filter((answer) => answer.verdict === verdict),
          ({ rule, cwd: base }) => Effect.map(disk.realPath(base), (real) => parseRule(rule, real, home) ?? []),
        ),
        (rules) => rules.flat(),
      )
    const rejected = yield* savedFor("deny")
    const rulesFor = (verdict: Verdict): Effect.Effect<ReadonlyArray<Rule>> =>
      Effect.forEach(
        [
          ...settings[verdict],
          ...(verdict === "deny" ? rejected : []),
          ...parsed(remembered.filter((entry) => entry.verdict === verdict && !isAnswer(entry))),
        ],
        (rule) => anchor(rule, folders, verdict === "allow" ? "grants" : "restricts"),
      ).pipe(Effect.map((rules) => rules.flat()))
    return {
      rules: { allow: yield* rulesFor("allow"), ask: yield* rulesFor("ask"), deny: yield* rulesFor("deny") },
      answers: [...parsed(remembered.filter(isAnswer)), ...(yield* savedFor("allow"))],
    }
  })

  return Effect.gen(function* () {
    const { settings } = yield* TurnConfig
    const { remembered } = journal.state()
    if (latest?.settings !== settings || latest.remembered !== remembered) {
      latest = { settings, remembered, rules: yield* gather(settings, remembered) }
    }
    return latest.rules
  })
})
