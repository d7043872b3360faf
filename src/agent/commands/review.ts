/** `/review`: has the model review the session's changes or a branch, with the diff in hand. */
import { Effect } from "effect"
import { MAX_RESULT_CHARS, MAX_SPILL_BYTES, RESULT_CHARS_PER_WINDOW_TOKEN } from "../../domain/limits.ts"
import { code, fenced } from "../../domain/markdown/format.ts"
import { textBlock } from "../../domain/model/message.ts"
import { join } from "../../domain/path.ts"
import { Git } from "../../services/git.ts"
import { Redactor } from "../../services/redactor.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { contextWindow } from "../model/context-size.ts"
import { mayTellOf } from "../permissions/file-access.ts"
import { fitResult } from "../turn/long-results.ts"
import { patchesOf } from "../undo/patch.ts"
import { diffsOf, turnsIn } from "../undo/session-diff.ts"
import type { SlashCommand } from "./command.ts"

const BRIEF = `Look for bugs, missed cases, security faults and missing tests, and read the code around a change where you need to. Change nothing. List what you find, the worst first, each with its path and line. If you find nothing, say so.`

const TRUNKS = ["origin/HEAD", "main", "master"]
/** A diff between commits reads no working file, and these keep it from running the repository's programs. */
const PLAIN_DIFF = [
  "diff",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--no-renames",
  "--no-relative",
  "--submodule=short",
]

/** Undefined where git fails. */
const git = Effect.fnUntraced(function* (...args: ReadonlyArray<string>) {
  const command = { args, cwd: (yield* CurrentSession).cwd, roots: (yield* TurnConfig).folders.roots }
  return yield* Effect.orElseSucceed(
    Effect.map((yield* Git).run(command), (output) => new TextDecoder().decode(output)),
    () => undefined,
  )
})

const commitOf = (name: string): ReturnType<typeof git> =>
  git("rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`)

/** The trunk is what the current branch is held against. Any other branch is itself what is reviewed. */
const rangeFor = Effect.fnUntraced(function* (name: string) {
  if (/^[^-].*\.\./.test(name)) return (yield* git("rev-parse", "--quiet", name)) && name
  const commit = yield* commitOf(name)
  if (!commit) return undefined
  if (TRUNKS.some((trunk) => [trunk, `origin/${trunk}`].includes(name))) return `${name}...HEAD`
  if (commit !== (yield* commitOf("HEAD")))
    return (yield* git("rev-list", "-1", `HEAD..${name}`)) ? `HEAD...${name}` : `${name}...HEAD`
  const [trunk] = yield* Effect.filter(TRUNKS, (one) => Effect.map(commitOf(one), Boolean))
  return `${trunk ?? "HEAD~"}...${name}`
})

const branchPatch = Effect.fnUntraced(function* (range: string) {
  const top = (yield* git("rev-parse", "--show-toplevel"))?.trimEnd() ?? ""
  const names = ((yield* git(...PLAIN_DIFF, "--name-only", "-z", range, "--")) ?? "").split("\0").filter(Boolean)
  const withheld = yield* Effect.filter(names, (name) => Effect.map(mayTellOf(join(top, name)), (may) => !may))
  return yield* git(...PLAIN_DIFF, range, "--", ":/", ...withheld.map((name) => `:(top,exclude,literal)${name}`))
})

const sessionPatch = Effect.gen(function* () {
  const files = yield* diffsOf(turnsIn((yield* Journal).state().timeline.done))
  const { patches } = yield* patchesOf(yield* Effect.filter(files, ({ path }) => mayTellOf(path)), MAX_SPILL_BYTES)
  return patches.map(({ name, summary, text }) => text || `${name}: ${summary}\n`).join("")
})

export const review: SlashCommand = {
  name: "review",
  description: "Have the model review this session's changes, or a branch",
  hint: "branch, or what to look for",
  run: Effect.fnUntraced(function* (args) {
    const [first = "", ...rest] = args.split(/\s+/)
    const range = first ? yield* rangeFor(first) : undefined
    const focus = range ? rest.join(" ") : args
    const patch = range ? yield* branchPatch(range) : yield* sessionPatch
    if (range && !patch) return { say: `There is nothing to review in ${code(range)}.` }

    const ask = (what: string): string =>
      [`Review ${what}. ${BRIEF}`, focus && `The user adds: ${focus}`].filter(Boolean).join("\n\n")
    if (!patch) return { tell: [textBlock(ask("the changes that are not committed, which git shows"))] }
    const maxChars = Math.min(2 * MAX_RESULT_CHARS, (yield* contextWindow) * RESULT_CHARS_PER_WINDOW_TOKEN)
    const shown = yield* fitResult((yield* Redactor).redact(patch), maxChars)
    const what = range ? `the diff of ${range} below` : "the changes of this session, which are below"
    return { tell: [textBlock(`${ask(what)}\n\n${fenced(shown, "diff")}`)] }
  }),
}
