/** What a command line needs permission for. */
import { Effect } from "effect"
import type { FileNeed, Need } from "../../domain/permissions/rules.ts"
import { namedIn } from "../../domain/permissions/words.ts"
import type { Disk } from "../../services/disk.ts"
import { type Environment, Host } from "../../services/host.ts"
import { fileNeed } from "./file-access.ts"

const parser = Effect.promise(() => import("../../domain/permissions/command-line.ts"))

/** A line that expands a variable names what the variable holds. */
const inheritedValues = (line: string, env: Environment): ReadonlyArray<string> => {
  const variables = Array.from(line.matchAll(/\$\{?(\w+)|~/g), ([, name = "HOME"]) => name)
  return [...new Set(variables)].flatMap((name) => (name !== "PATH" && Object.hasOwn(env, name) && env[name]) || [])
}

export const lineNeeds = Effect.fnUntraced(function* (
  typed: string,
  cwd: string,
): Effect.fn.Return<ReadonlyArray<Need>, never, Disk | Host> {
  const { home, publicEnv } = yield* Host
  const { commands, opaque, files, data, ...effects } = (yield* parser).analyse(typed, cwd, home)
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

  return [
    { ...effects, _tag: "Line", line, cwd, named, globs: [...globs], files: yield* needsOfFiles(false) },
    ...commands.map((command): Need => ({ _tag: "Run", command, line })),
    ...(yield* needsOfFiles(true)),
    ...(opaque ? [{ _tag: "Opaque", line } as const] : []),
  ]
})
