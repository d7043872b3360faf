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

interface Reading {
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

const skip = ({ problems }: Reading, why: string): undefined => void problems.push(`Instructions were skipped. ${why}`)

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
  reading: Reading,
  path: string,
  boundary: string | undefined = reading.place.boundary,
): Step<string | undefined> {
  if (reading.given.paths.has(path) || (yield* (yield* Disk).stat(path))?.type !== "file") return undefined
  const objection = yield* objectionTo(reading.policy, path, boundary)
  if (objection) return skip(reading, `${path} was not sent to the model: ${objection}.`)
  reading.given.paths.add(path)
  return yield* readUserText(path).pipe(
    Effect.filterOrFail(Predicate.isString, () => ({ message: `${path} is not text.` })),
    Effect.catch(({ message }) => Effect.succeed(skip(reading, message))),
  )
})

const fits = (reading: Reading, path: string, bytes: number): boolean => {
  const isTooMuch = reading.spent.bytes + bytes > MAX_IMPORTED_BYTES
  if (isTooMuch) skip(reading, `${path} would take the imports and rules past ${MAX_IMPORTED_BYTES} bytes.`)
  else reading.spent.bytes += bytes
  return !isTooMuch
}

/** `chain` is the files that lead to it by imports, the nearest first. */
const include = Effect.fnUntraced(function* (
  reading: Reading,
  path: string,
  content: string | undefined,
  chain: ReadonlyArray<string> = [],
): Step {
  const disk = yield* Disk
  const { home } = yield* Host
  const text = content?.trim()
  if (!text || reading.given.texts.has(text)) return
  reading.given.texts.add(text)
  reading.sections.push(`Instructions from ${path}:\n\n${text}`)
  reading.files.push({ path, importedBy: chain[0] })
  if (!text.includes("@")) return

  const { importsIn } = yield* Effect.promise(() => import("../../domain/markdown/imports.ts"))
  const real = yield* disk.realPath(path)
  // The model can edit a file of the user's that lies in a root, and must not get past the roots that way.
  const root = guardOf({ _tag: "Edit", path: real, real }, reading.policy)
    ? undefined
    : within(reading.policy.roots, real)
  // A file that is a link may mean the folder that it is kept in.
  const folders = new Set([dirname(path), dirname(real)])
  for (const { paths, file } of importsIn(text)) {
    const candidates = paths.flatMap((name) => Array.from(folders, (folder) => absolute(name, folder, home)))
    const found = yield* Effect.forEach(candidates, disk.stat)
    const index = found.findIndex((info) => info?.type === "file")
    const target = candidates[index]
    if (target === undefined) {
      if (file && !found.some(Boolean)) skip(reading, `${path} imports ${file}, which does not exist.`)
    } else if (reading.given.paths.has(target)) continue
    else if (chain.length >= MAX_IMPORT_DEPTH) skip(reading, `${target} is more than ${MAX_IMPORT_DEPTH} imports deep.`)
    else if (++reading.spent.imports > MAX_IMPORTS)
      return skip(reading, `Those in ${reading.place.folder} import more than ${MAX_IMPORTS} files.`)
    else {
      const imported = yield* open(reading, target, reading.place.boundary ?? root)
      if (imported && fits(reading, target, found[index]?.size ?? 0))
        yield* include(reading, target, imported, [path, ...chain])
    }
  }
})

const resultOf = (reading: Reading, scopedRules: ReadonlyArray<ScopedRule> = []): Instructions => ({
  text: reading.sections.join("\n\n"),
  files: reading.files,
  problems: [...new Set(reading.problems)],
  scopedRules,
})

export const instructionsIn = Effect.fnUntraced(function* (
  place: InstructionPlace,
  policy: Policy,
  given: Given,
): Step<Instructions> {
  const spent = { imports: 0, bytes: 0 }
  const start = (): Reading => ({ place, policy, given, spent, sections: [], files: [], problems: [] })
  const includeRule = (into: Reading, path: string, body: string): Effect.Effect<void, never, Disk | Host> =>
    Effect.suspend(() => (fits(into, path, Buffer.byteLength(body)) ? include(into, path, body) : Effect.void))
  const reading = start()
  for (const name of place.names) {
    const path = join(place.folder, name)
    yield* include(reading, path, yield* open(reading, path))
  }

  const scopedRules: Array<ScopedRule> = []
  const { paths, isCut } = yield* ruleFilesIn(place)
  if (isCut) skip(reading, `${place.rules} has more than ${MAX_RULE_FILES} files and folders.`)
  for (const path of paths) {
    const text = yield* open(reading, path)
    if (text === undefined) continue
    const { coversFile, parseRuleFile } = yield* Effect.promise(() => import("../../domain/markdown/rule-file.ts"))
    const rule = parseRuleFile(text)
    if (Result.isFailure(rule)) {
      skip(reading, `In ${path}, ${rule.failure}.`)
      continue
    }
    const { patterns, body } = rule.success
    if (patterns.length === 0) yield* includeRule(reading, path, body)
    else {
      const own = start()
      const read = Effect.map(includeRule(own, path, body), () => resultOf(own))
      scopedRules.push({ path, patterns, covers: coversFile(patterns, place.base), read })
    }
  }
  return resultOf(reading, scopedRules)
})
