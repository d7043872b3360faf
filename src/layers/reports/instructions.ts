/** The instructions that a new session in a folder would read, found as a turn finds them. */
import { Effect } from "effect"
import { instructionFolders, placeAt, PROJECT_NAMES } from "../../agent/context/instruction-places.ts"
import { type Given, type Instructions, instructionsIn } from "../../agent/context/instructions.ts"
import { ancestors, join } from "../../domain/path.ts"
import type { Policy } from "../../domain/permissions/policy.ts"
import { Disk, exists } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import type { Configuration } from "../../services/settings.ts"

export interface InstructionReport {
  /** A line for each file. */
  readonly read: ReadonlyArray<string>
  readonly problems: ReadonlyArray<string>
}

export const reportInstructions = Effect.fnUntraced(function* (
  cwd: string,
  { projectRoot, allow, ask, deny }: Configuration,
): Effect.fn.Return<InstructionReport, never, Disk | Host> {
  const disk = yield* Disk
  const host = yield* Host
  const policy: Policy = {
    rules: { allow, ask, deny },
    answers: [],
    roots: [yield* disk.realPath(cwd)],
    own: yield* Effect.forEach([host.configDir, host.dataDir], disk.realPath),
    home: yield* disk.realPath(host.home),
    readable: [],
    runLater: [],
    mode: "default",
    unattended: false,
  }
  const given: Given = { paths: new Set(), texts: new Set() }
  const places = yield* Effect.forEach(instructionFolders(host, projectRoot, [cwd]), (folder) =>
    Effect.flatMap(placeAt(folder, projectRoot), (place) => instructionsIn(place, policy, given)),
  )
  const rules = places.flatMap(({ scopedRules }) => scopedRules)
  const scoped = yield* Effect.forEach(rules, ({ read }) => read)
  const describe = ({ path, importedBy }: Instructions["files"][number]): string => {
    const patterns = rules.find((rule) => rule.path === path)?.patterns
    if (patterns) return `${path}, once a file in ${patterns.join(", ")} is touched`
    return importedBy ? `${path}, imported by ${importedBy}` : path
  }
  const above = yield* Effect.filter(
    ancestors(projectRoot)
      .slice(1)
      .flatMap((folder) => PROJECT_NAMES.map((name) => join(folder, name)))
      .filter((path) => !given.paths.has(path)),
    (path) => exists(disk, path),
  )
  const all = [...places, ...scoped]
  return {
    read: all.flatMap(({ files }) => files.map(describe)),
    problems: [
      ...all.flatMap(({ problems }) => problems),
      ...above.map((path) => `${path} is not read, since it is above the project.`),
    ],
  }
})
