/**
 * Reads instruction files, with their `@path` imports. They bring in nothing that the rules for `read` hold back, and a
 * project's bring in nothing from outside it. Each file that is left out is named, and no file or text is given twice.
 */
import { Effect, Predicate, Result } from "effect"
import { MAX_IMPORT_DEPTH, MAX_IMPORTED_BYTES, MAX_IMPORTS, MAX_RULE_FILES } from "../../domain/limits.ts"
import { absolute, dirname, isInside, join } from "../../domain/path.ts"
import { guardOf, within } from "../../domain/permissions/guarded.ts"
import { type Policy, whyWithheld } from "../../domain/permissions/policy.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { fileNeed } from "../permissions/file-access.ts"
import { type InstructionPlace, ruleFilesIn } from "./instruction-places.ts"
import { readUserText } from "./user-text.ts"

export interface Instructions {
  readonly text: string
  readonly files: ReadonlyArray<{ readonly path: string; readonly importedBy: string | undefined }>
  readonly problems: ReadonlyArray<string>
  readonly scopedRules: ReadonlyArray<ScopedRule>
}

/** A rule that is for some files only. */
export interface ScopedRule {
  readonly path: string
  readonly patterns: ReadonlyArray<string>
  readonly covers: (file: string) => boolean
  readonly read: Effect.Effect<Instructions, never, Disk | Host>
}

/** What earlier places have given. It grows. */
export interface Given {
  readonly paths: Set<string>
  readonly texts: Set<string>
}

/** What one place, or one rule for some files, has given so far. */
interface Gathered {
  readonly place: InstructionPlace
  readonly policy: Policy
  readonly given: Given
  /** What imports and rules have taken so far. */
  readonly spent: { imports: number; bytes: number }
  readonly sections: Array<string>
  readonly files: Array<Instructions["files"][number]>
  readonly problems: Array<string>
}

type Step<A = void> = Effect.fn.Return<A, never, Disk | Host>

const skip = ({ problems }: Gathered, why: string): undefined => void problems.push(`Instructions were skipped. ${why}`)

const objectionTo = Effect.fnUntraced(function* (
  policy: Policy,
  path: string,
  boundary: string | undefined,
): Step<string | undefined> {
  const need = yield* fileNeed("Read", path)
  if (boundary && !isInside(boundary, need.real)) return `it is outside ${boundary}`
  const isInOwnSettings = !boundary && isInside(yield* (yield* Disk).realPath((yield* Host).configDir), need.real)
  if (!isInOwnSettings && guardOf(need, policy)) return "it is one of Tandem's own files"
  return whyWithheld(need, policy)
})

/** The text of a file that is there, is new, and may be sent. */
const open = Effect.fnUntraced(function* (
  gathered: Gathered,
  path: string,
  boundary: string | undefined = gathered.place.boundary,
): Step<string | undefined> {
  if (gathered.given.paths.has(path) || (yield* (yield* Disk).stat(path))?.type !== "file") return undefined
  const objection = yield* objectionTo(gathered.policy, path, boundary)
  if (objection) return skip(gathered, `${path} was not sent to the model: ${objection}.`)
  gathered.given.paths.add(path)
  return yield* readUserText(path).pipe(
    Effect.filterOrFail(Predicate.isString, () => ({ message: `${path} is not text.` })),
    Effect.catch(({ message }) => Effect.succeed(skip(gathered, message))),
  )
})

const fits = (gathered: Gathered, path: string, bytes: number): boolean => {
  const isTooMuch = gathered.spent.bytes + bytes > MAX_IMPORTED_BYTES
  if (isTooMuch) skip(gathered, `${path} would take the imports and rules past ${MAX_IMPORTED_BYTES} bytes.`)
  else gathered.spent.bytes += bytes
  return !isTooMuch
}

/** `chain` is the files that lead to it by imports, the nearest first. */
const include = Effect.fnUntraced(function* (
  gathered: Gathered,
  path: string,
  content: string | undefined,
  chain: ReadonlyArray<string> = [],
): Step {
  const disk = yield* Disk
  const { home } = yield* Host
  const text = content?.trim()
  if (!text || gathered.given.texts.has(text)) return
  gathered.given.texts.add(text)
  gathered.sections.push(`Instructions from ${path}:\n\n${text}`)
  gathered.files.push({ path, importedBy: chain[0] })
  if (!text.includes("@")) return

  const { importsIn } = yield* Effect.promise(() => import("../../domain/markdown/imports.ts"))
  const real = yield* disk.realPath(path)
  // The model can edit a file of the user's that lies in a root, and must not get past the roots that way.
  const root = guardOf({ _tag: "Edit", path: real, real }, gathered.policy)
    ? undefined
    : within(gathered.policy.roots, real)
  // A file that is a link may mean the folder that it is kept in.
  const folders = new Set([dirname(path), dirname(real)])
  for (const { paths, file } of importsIn(text)) {
    const candidates = paths.flatMap((name) => Array.from(folders, (folder) => absolute(name, folder, home)))
    const found = yield* Effect.forEach(candidates, disk.stat)
    const index = found.findIndex((info) => info?.type === "file")
    const target = candidates[index]
    if (target === undefined) {
      if (file && !found.some(Boolean)) skip(gathered, `${path} imports ${file}, which does not exist.`)
    } else if (gathered.given.paths.has(target)) continue
    else if (chain.length >= MAX_IMPORT_DEPTH)
      skip(gathered, `${target} is more than ${MAX_IMPORT_DEPTH} imports deep.`)
    else if (++gathered.spent.imports > MAX_IMPORTS)
      return skip(gathered, `Those in ${gathered.place.folder} import more than ${MAX_IMPORTS} files.`)
    else {
      const imported = yield* open(gathered, target, gathered.place.boundary ?? root)
      if (imported && fits(gathered, target, found[index]?.size ?? 0))
        yield* include(gathered, target, imported, [path, ...chain])
    }
  }
})

const resultOf = (gathered: Gathered, scopedRules: ReadonlyArray<ScopedRule> = []): Instructions => ({
  text: gathered.sections.join("\n\n"),
  files: gathered.files,
  problems: [...new Set(gathered.problems)],
  scopedRules,
})

export const instructionsIn = Effect.fnUntraced(function* (
  place: InstructionPlace,
  policy: Policy,
  given: Given,
): Step<Instructions> {
  const spent = { imports: 0, bytes: 0 }
  const start = (): Gathered => ({ place, policy, given, spent, sections: [], files: [], problems: [] })
  const includeRule = (into: Gathered, path: string, body: string): Effect.Effect<void, never, Disk | Host> =>
    Effect.suspend(() => (fits(into, path, Buffer.byteLength(body)) ? include(into, path, body) : Effect.void))
  const gathered = start()
  for (const name of place.names) {
    const path = join(place.folder, name)
    yield* include(gathered, path, yield* open(gathered, path))
  }

  const scopedRules: Array<ScopedRule> = []
  const { paths, isCut } = yield* ruleFilesIn(place)
  if (isCut) skip(gathered, `${place.rules} has more than ${MAX_RULE_FILES} files and folders.`)
  for (const path of paths) {
    const text = yield* open(gathered, path)
    if (text === undefined) continue
    const { coversFile, parseRuleFile } = yield* Effect.promise(() => import("../../domain/markdown/rule-file.ts"))
    const rule = parseRuleFile(text)
    if (Result.isFailure(rule)) {
      skip(gathered, `In ${path}, ${rule.failure}.`)
      continue
    }
    const { patterns, body } = rule.success
    if (patterns.length === 0) yield* includeRule(gathered, path, body)
    else {
      const own = start()
      const read = Effect.map(includeRule(own, path, body), () => resultOf(own))
      scopedRules.push({ path, patterns, covers: coversFile(patterns, place.base), read })
    }
  }
  return resultOf(gathered, scopedRules)
})
