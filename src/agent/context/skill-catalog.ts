/**
 * Finds the user's commands, skills and agents, and runs nothing. Of two with one name, the one nearer to the session's
 * folder wins. A file that cannot be used costs only itself.
 */
import { Effect, Result } from "effect"
import type { CatalogFile, SkillCatalog } from "../../domain/catalog/skill-catalog.ts"
import { MAX_CATALOG_DEPTH, MAX_CATALOG_FOLDERS } from "../../domain/limits.ts"
import { ancestors, basename, dirname, isInside, join, relative } from "../../domain/path.ts"
import { whyWithheld } from "../../domain/permissions/policy.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { Warnings } from "../../services/session/warnings.ts"
import type { Conversation } from "../../services/turn/conversation.ts"
import type { TurnConfig } from "../../services/turn/turn-config.ts"
import { fileNeed } from "../permissions/file-access.ts"
import { readUserText } from "./user-text.ts"

const parsers = Effect.promise(() => import("../../domain/catalog/parse-files.ts"))

const isMarkdown = (name: string): boolean => /\.md$/i.test(name)

/** The shallowest first. A skill's folder is searched no further, and no folder twice, however links lead to it. */
const filesBelow = Effect.fnUntraced(function* (root: string, areSkills: boolean, warnings: Array<string>) {
  const disk = yield* Disk
  const found: Array<string> = []
  const seen = new Set<string>()
  const queue = [{ folder: root, depth: 0 }]
  for (const { folder, depth } of queue) {
    const names = (yield* disk.list(folder)).filter((name) => !name.startsWith(".") && name !== "node_modules")
    const real = names.length > 0 ? yield* disk.realPath(folder) : undefined
    if (real === undefined || seen.has(real)) continue
    if (seen.add(real).size > MAX_CATALOG_FOLDERS) {
      warnings.push(`Part of ${root} was skipped: it has more than ${MAX_CATALOG_FOLDERS} folders.`)
      break
    }
    if (depth > MAX_CATALOG_DEPTH) {
      warnings.push(`${folder} was skipped: it is more than ${MAX_CATALOG_DEPTH} folders deep.`)
      continue
    }
    const files = names.filter((name) => (areSkills ? /^skill\.md$/i.test(name) : isMarkdown(name)))
    found.push(...files.map((name) => join(folder, name)))
    if (areSkills && depth > 0 && files.length > 0) continue
    for (const name of names) {
      if (!isMarkdown(name)) queue.push({ folder: join(folder, name), depth: depth + 1 })
      else if (areSkills && depth === 0 && !/^(skill|readme|agents|claude)\.md$/i.test(name))
        warnings.push(`${join(folder, name)} was skipped: a skill is a folder with a SKILL.md.`)
    }
  }
  return found
})

const readMarkdown = Effect.fnUntraced(function* (path: string) {
  // A cloned project must not be able to link any file it likes into a prompt.
  if (!isMarkdown(yield* (yield* Disk).realPath(path)))
    return yield* Effect.fail("it links to a file that is not Markdown")
  const text = yield* Effect.mapError(readUserText(path), ({ message }) => message)
  return text ?? (yield* Effect.fail("it is not a text file"))
})

/** `git/log` is `git:log`. */
const nameBelow = (root: string, path: string): string =>
  relative(root, path).replace(/\.md$/i, "").replace(/\s+/g, "-").replaceAll("/", ":")

export const loadSkillCatalog = Effect.fnUntraced(function* (
  cwd: string,
  projectRoot: string,
): Effect.fn.Return<SkillCatalog, never, Disk | Host> {
  const { home, claudeDir, configDir } = yield* Host
  const places = new Set([cwd, ...ancestors(cwd).filter((folder) => isInside(projectRoot, folder)), projectRoot, home])
  const rootsOf = (kind: string, folders: ReadonlyArray<string>, within = [...places]): ReadonlyArray<string> => [
    ...within.flatMap((place) =>
      folders.map((folder) => join(place === home && folder === ".claude" ? claudeDir : join(place, folder), kind)),
    ),
    join(configDir, kind),
  ]
  const warnings: Array<string> = []
  const hidden: Array<CatalogFile> = []

  const collect = Effect.fnUntraced(function* <File extends CatalogFile>(
    roots: ReadonlyArray<string>,
    areSkills: boolean,
    parse: (
      parser: Effect.Success<typeof parsers>,
      text: string,
      path: string,
      root: string,
    ) => Result.Result<File, string>,
  ) {
    const files = new Map<string, File>()
    for (const root of roots) {
      for (const path of yield* filesBelow(root, areSkills, warnings)) {
        const parser = yield* parsers
        const read = Result.flatMap(yield* Effect.result(readMarkdown(path)), (text) => parse(parser, text, path, root))
        if (Result.isFailure(read)) {
          if (!/^readme\.md$/i.test(basename(path)))
            warnings.push(`${path} was skipped: ${read.failure.replace(/\.$/, "")}.`)
          continue
        }
        // Two of one name in the same tree are told apart by where they are.
        const isTwin = isInside(root, files.get(read.success.name)?.path ?? "/")
        const name = isTwin ? nameBelow(root, areSkills ? dirname(path) : path) : read.success.name
        if (files.has(name)) hidden.push(read.success)
        else files.set(name, { ...read.success, name })
      }
    }
    return [...files.values()]
  })

  const everywhere = [".tandem", ".agents", ".claude"]
  const usersOwn = rootsOf("agents", everywhere, [home])
  return {
    commands: yield* collect(rootsOf("commands", [".tandem", ".claude"]), false, (parser, text, path, root) =>
      parser.parseTemplate(text, path, nameBelow(root, path), false),
    ),
    skills: yield* collect(rootsOf("skills", everywhere), true, (parser, text, path) =>
      parser.parseTemplate(text, path, basename(dirname(path)), true),
    ),
    agents: yield* collect(rootsOf("agents", everywhere), false, (parser, text, path, root) =>
      parser.parseAgent(text, path, nameBelow(dirname(path), path), !usersOwn.includes(root)),
    ),
    hidden,
    warnings,
  }
})

/** A file that is a link must not bring in a file that the rules for `read` hold back. */
export const lessWithheldLinks = Effect.fnUntraced(function* (
  catalog: SkillCatalog,
): Effect.fn.Return<SkillCatalog, StoreError, Conversation | Disk | Permissions | TurnConfig | Warnings> {
  const permissions = yield* Permissions
  const warnings = yield* Warnings
  const isUsable = Effect.fnUntraced(function* ({ path }: CatalogFile) {
    const need = yield* fileNeed("Read", path)
    const why = need.real === path ? undefined : whyWithheld(need, yield* permissions.policy)
    if (why) yield* warnings.once(`${path} was skipped: ${why}.`)
    return why === undefined
  })
  return {
    ...catalog,
    commands: yield* Effect.filter(catalog.commands, isUsable),
    skills: yield* Effect.filter(catalog.skills, isUsable),
    agents: yield* Effect.filter(catalog.agents, isUsable),
  }
})
