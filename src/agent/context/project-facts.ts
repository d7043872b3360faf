/**
 * What a model would spend its first steps on: the layout, the branch, the state of the tree and the shell's version.
 * They are told once, and again after a compaction. Those that take a process are waited for only briefly, and
 * otherwise join at a later step.
 */
import { Effect, Exit, Fiber } from "effect"
import { MAX_PROJECT_FACTS_BYTES, PROJECT_FACTS_WAIT_MS } from "../../domain/limits.ts"
import { isInside, join, relative } from "../../domain/path.ts"
import { oneLine } from "../../domain/text.ts"
import { Disk, textOrEmpty } from "../../services/disk.ts"
import { Git } from "../../services/git.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { mayTellOf } from "../permissions/file-access.ts"
import { gitFoldersOf } from "../permissions/git-folders.ts"
import { type Fact, quotable } from "./fact.ts"
import { shellVersion } from "./shell-version.ts"

/** For each of the two lists. The rest of the limit is for the words around them. */
const LIST_BYTES = MAX_PROJECT_FACTS_BYTES / 3
/** No more names than this can fit in a list, so no more are looked at. */
const MAX_NAMES = 200

/** As many of the names as fit. One that could be misread is quoted. */
const nameList = (names: ReadonlyArray<string>, total: number): string => {
  let left = LIST_BYTES
  const shown = names
    .map((name) => quotable(/[\p{C},"]/u.test(name) ? JSON.stringify(name) : name))
    .filter((name) => (left -= Buffer.byteLength(JSON.stringify(name))) >= 0)
  return [...shown, ...(shown.length < total ? [`and ${total - shown.length} more`] : [])].join(", ")
}

/** Undefined where the repository is not the project, as a home folder's is not. */
const repository = Effect.gen(function* () {
  const { settings, folders } = yield* TurnConfig
  const cwd = yield* (yield* Disk).realPath((yield* CurrentSession).cwd)
  const found = yield* gitFoldersOf(cwd, folders.roots)
  return found && isInside(yield* (yield* Disk).realPath(settings.projectRoot), found.top)
    ? { ...found, cwd }
    : undefined
})

const branch = Effect.gen(function* () {
  const found = yield* repository
  if (!found) return "It is not in a git repository."
  const head = yield* textOrEmpty(yield* Disk, join(found.own, "HEAD"))
  const [, name, commit] = /^(?:ref: refs\/heads\/(?!\.invalid)(.+)|([\da-f]{12}))/.exec(head) ?? []
  if (name) return `Git is on the branch ${quotable(oneLine(name, 80))}.`
  return commit ? `Git is on no branch, at ${commit}.` : "It is in a git repository."
})

const layout = Effect.gen(function* () {
  const disk = yield* Disk
  const { cwd } = yield* CurrentSession
  const all = (yield* disk.list(cwd)).filter((name) => name !== ".git")
  const isHidden = (name: string): number => Number(name.startsWith("."))
  const first = all.toSorted((a, b) => isHidden(a) - isHidden(b)).slice(0, MAX_NAMES)
  const allowed = yield* Effect.filter(first, (name) => mayTellOf(join(cwd, name)))
  const marked = yield* Effect.forEach(allowed, (name) =>
    Effect.map(disk.stat(join(cwd, name)), (info) => (info?.type === "folder" ? `${name}/` : name)),
  )
  const rank = (name: string): number => 2 * isHidden(name) + Number(!name.endsWith("/"))
  const total = all.length - first.length + allowed.length
  const holds =
    total > 0
      ? `holds: ${nameList(
          marked.toSorted((a, b) => rank(a) - rank(b)),
          total,
        )}`
      : "is empty."
  return `The working folder ${holds}\n${yield* branch}`
})

const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "--", "."]

/** `git status` runs a changed file through the repository's filters, so each of those is switched off by name. */
const treeState = Effect.gen(function* () {
  const found = yield* repository
  if (!found) return ""
  const { roots } = (yield* TurnConfig).folders
  const git = yield* Git
  const ask = (args: ReadonlyArray<string>): Effect.Effect<ReadonlyArray<string>, unknown> =>
    Effect.map(git.run({ args, cwd: found.cwd, roots }), (output) => String(output).split("\0").filter(Boolean))
  const filters = (yield* ask(["config", "--list", "--name-only", "-z"])).filter((key) => key.startsWith("filter."))
  // Such a name cannot be given to `-c`.
  if (filters.some((key) => /[=\ufffd]/.test(key))) return ""
  const entries = yield* ask([...filters.flatMap((key) => ["-c", `${key}=`]), ...STATUS])
  if (entries.length === 0) return "The working tree is clean."

  const pathOf = (entry: string): string => join(found.top, entry.slice(3))
  const isUntracked = (entry: string): number => Number(entry.startsWith("??"))
  const first = entries.toSorted((a, b) => isUntracked(a) - isUntracked(b)).slice(0, MAX_NAMES)
  const names = (yield* Effect.filter(first, (entry) => mayTellOf(pathOf(entry)))).map(
    (entry) => `${entry.slice(0, 2).trim()} ${relative(found.cwd, pathOf(entry)) || "."}`,
  )
  return `Not committed: ${nameList(names, entries.length)}`
}).pipe(Effect.orElseSucceed(() => ""))

const slowFacts = Effect.map(Effect.all([treeState, shellVersion], { concurrency: 2 }), (lines) =>
  lines.filter(Boolean).join("\n"),
)

/** Gives what to run before each step, which gives the facts that the model lacks and that are known by now. */
export const makeProjectFacts = (): Effect.Effect<ReadonlyArray<Fact>, never, AgentServices | TurnServices> => {
  let looking: Fiber.Fiber<string> | undefined
  return Effect.gen(function* () {
    const { facts } = (yield* Conversation).transcript()
    if (facts.has("tree")) return []
    const quick = facts.has("layout") ? [] : [{ topic: "layout", text: yield* layout }]
    if (!looking) {
      looking = yield* Effect.forkChild(slowFacts)
      yield* onRealClock(Effect.timeoutOption(Fiber.await(looking), PROJECT_FACTS_WAIT_MS))
    }
    const exit = looking.pollUnsafe()
    if (!exit || !Exit.isSuccess(exit) || exit.value === "") return quick
    looking = undefined
    return [{ topic: "tree", text: [...quick.map(({ text }) => text), exit.value].join("\n") }]
  })
}
