/** Where instructions are looked for, from those that count least. */
import { Effect } from "effect"
import { MAX_RULE_FILES } from "../../domain/limits.ts"
import { ancestors, isInside, join } from "../../domain/path.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"

export interface InstructionPlace {
  readonly folder: string
  /** Its files, from the folder. */
  readonly names: ReadonlyArray<string>
  /** Its folder of rules. */
  readonly rules: string | undefined
  /** Where its rules' patterns start. */
  readonly base: string
  /** The folder that its links and imports must stay in. The user's own have none. */
  readonly boundary: string | undefined
}

export const PROJECT_NAMES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"]

/** The user's own folders, and those from the project's root down to each of `folders`. */
export const instructionFolders = (
  { claudeDir, configDir }: Host["Service"],
  projectRoot: string,
  folders: ReadonlyArray<string>,
): ReadonlySet<string> =>
  new Set([
    claudeDir,
    configDir,
    ...folders.flatMap((folder) => ancestors(folder).toReversed()).filter((folder) => isInside(projectRoot, folder)),
  ])

export const placeAt = Effect.fnUntraced(function* (
  folder: string,
  projectRoot: string,
): Effect.fn.Return<InstructionPlace, never, Disk | Host> {
  const disk = yield* Disk
  const host = yield* Host
  if (folder === host.claudeDir || folder === host.configDir) {
    const rules = folder === host.claudeDir ? join(folder, "rules") : undefined
    return { folder, names: ["AGENTS.md", "CLAUDE.md"], rules, base: projectRoot, boundary: undefined }
  }
  const project = yield* disk.realPath(projectRoot)
  // The home folder is not the project of what lies below it.
  const boundary = isInside(project, yield* disk.realPath(host.home)) ? yield* disk.realPath(folder) : project
  return { folder, names: PROJECT_NAMES, rules: join(folder, ".claude/rules"), base: folder, boundary }
})

/** The Markdown files at any depth in its folder of rules. A link in a circle is followed once. */
export const ruleFilesIn = Effect.fnUntraced(function* ({
  rules,
}: InstructionPlace): Effect.fn.Return<
  { readonly paths: ReadonlyArray<string>; readonly isCut: boolean },
  never,
  Disk
> {
  const disk = yield* Disk
  const paths: Array<string> = []
  const entered = new Set<string>()
  const pending = rules === undefined ? [] : [rules]
  for (const path of pending) {
    if (paths.length + entered.size > MAX_RULE_FILES) return { paths, isCut: true }
    const type = (yield* disk.stat(path))?.type
    if (type === "file" && /\.md$/i.test(path)) paths.push(path)
    const real = type === "folder" ? yield* disk.realPath(path) : undefined
    if (real === undefined || entered.has(real)) continue
    entered.add(real)
    for (const name of yield* disk.list(path)) if (!name.startsWith(".")) pending.push(join(path, name))
  }
  return { paths, isCut: false }
})
