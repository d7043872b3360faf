/** What a command line needs permission for, and where it is to run. */
import { Effect } from "effect"
import type { FileNeed, LineNeed, Need } from "../../domain/permissions/rules.ts"
import type { CommandLine } from "../../domain/shell/analysis.ts"
import { namedIn } from "../../domain/shell/words.ts"
import { oneLine } from "../../domain/text.ts"
import type { Disk } from "../../services/disk.ts"
import { type Environment, Host } from "../../services/host.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { Shell } from "../../services/session/shell.ts"
import { Warnings } from "../../services/session/warnings.ts"
import type { ToolReturn } from "../../services/tool-runner.ts"
import { fileNeed } from "./file-access.ts"

const parser = Effect.promise(() => import("../../domain/shell/command-line.ts"))
const readingLines = Effect.promise(() => import("./reading-line.ts"))
const gitLines = Effect.promise(() => import("./git-line.ts"))

/** A line that expands a variable names what the variable holds. */
const inheritedValues = (line: string, env: Environment): ReadonlyArray<string> => {
  const variables = Array.from(line.matchAll(/\$\{?(\w+)|~/g), ([, name = "HOME"]) => name)
  return [...new Set(variables)].flatMap((name) => (name !== "PATH" && Object.hasOwn(env, name) && env[name]) || [])
}

export interface LineNeeds {
  readonly analysis: CommandLine
  /** Where rules and answers alone decide. */
  readonly byRules: ReadonlyArray<Need>
  /** Where something else holds the line in, and only deny and ask rules judge its text. */
  readonly restricted: LineNeed
}

/** By its text alone. */
export const needsOfText = Effect.fnUntraced(function* (
  typed: string,
  cwd: string,
): Effect.fn.Return<LineNeeds, never, Disk | Host> {
  const { home, publicEnv } = yield* Host
  const analysis = (yield* parser).analyse(typed, cwd, home)
  const { commands, opaque, files, data, ...effects } = analysis
  // A rule loses the white space around its pattern.
  const line = typed.trim()
  const needsOfFiles = (isDirect: boolean): Effect.Effect<ReadonlyArray<FileNeed>, never, Disk> =>
    Effect.forEach(
      files.filter((file) => file.isDirect === isDirect),
      ({ access, path }) => fileNeed(access, path),
    )
  let words: ReadonlySet<string> | undefined
  const named = (): ReadonlySet<string> =>
    (words ??= namedIn([line, data.join(" "), ...inheritedValues(line, publicEnv)]))
  const globs = new Set(files.flatMap(({ path }) => path.toLowerCase().split("/")).filter((name) => /[*?[]/.test(name)))

  const whole: LineNeed = {
    ...effects,
    _tag: "Line",
    line,
    cwd,
    named,
    globs: [...globs],
    files: yield* needsOfFiles(false),
  }
  const direct = yield* needsOfFiles(true)
  return {
    analysis,
    byRules: [
      whole,
      ...commands.map((command): Need => ({ _tag: "Run", command, line })),
      ...direct,
      ...(opaque ? [{ _tag: "Opaque", line } as const] : []),
    ],
    restricted: { ...whole, files: [...whole.files, ...direct] },
  }
})

export interface LineRequest {
  readonly command: string
  readonly unsandboxed?: boolean
  readonly reason?: string
}

export const lineNeeds = Effect.fnUntraced(function* (
  { command, unsandboxed, reason }: LineRequest,
  cwd: string,
): ToolReturn<ReadonlyArray<Need>> {
  const policy = yield* (yield* Permissions).policy
  const { analysis, byRules, restricted } = yield* needsOfText(command, cwd)
  const ifReading = Effect.fnUntraced(function* (otherwise: ReadonlyArray<Need>) {
    const isReading = yield* (yield* readingLines).isReadingLine(analysis, cwd, policy)
    return isReading ? [restricted, { _tag: "Place", where: "reading" } as const] : otherwise
  })
  if (policy.mode !== "auto") return policy.mode === "plan" ? yield* ifReading(byRules) : byRules

  const outside = (why: string): ReadonlyArray<Need> => [restricted, { _tag: "Place", where: "outside", why }]
  const failure = yield* (yield* Shell).sandboxFailure
  if (failure !== undefined) {
    yield* (yield* Warnings).once(
      `The sandbox does not work here (${failure}), so only commands that read run without a question. \`tandem doctor\` says how to mend it.`,
    )
    return yield* ifReading(outside("It runs with all your rights, since the sandbox does not work here."))
  }
  if (unsandboxed) {
    const given = reason?.trim() ? `The model's reason: ${oneLine(reason, 1000)}` : "The model gave no reason."
    return outside(`It leaves the sandbox, and runs with all your rights. ${given}`)
  }
  const { discards, ...git } = yield* (yield* gitLines).gitLineOf(analysis, cwd, policy.roots)
  const inSandbox: ReadonlyArray<Need> = [restricted, { _tag: "Place", where: "sandbox", ...git }]
  if (!discards) return inSandbox
  // The sandbox cannot take back what git discards or publishes, so such a command needs a rule or an answer.
  const gitCommands = byRules.filter((need) => need._tag === "Run" && need.command.own[0]?.value === "git")
  const isPlain = git.gitFolder !== undefined && gitCommands.length > 0
  return [...inSandbox, ...(isPlain ? gitCommands : [{ _tag: "Opaque", line: restricted.line } as const])]
})
