/** The user's git, found on PATH outside the roots, and told to run no other program. */
import { Effect, Layer, Stream } from "effect"
import { GIT_TIMEOUT_MS } from "../../domain/limits.ts"
import { resolve } from "../../domain/path.ts"
import { oneLine } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { Git, type GitCommand, GitError, nearestGitTop } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"

/** Git distrusts another user's repository for what it could execute, which here is nothing. */
const HARMLESS = ["--no-pager", "-c", "core.fsmonitor=", "-c", "safe.directory=*"]
const OFFLINE = { GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", GIT_OPTIONAL_LOCKS: "0" }

const GIT_PATHS = ["index", "objects", "hooks", "info/attributes"].flatMap((name) => ["--git-path", name])
const SETTINGS = "^core\\.(excludesfile|attributesfile|autocrlf)$"

const make = Effect.gen(function* () {
  const disk = yield* Disk
  const { publicEnv } = yield* Host
  const processes = yield* Processes
  // Started from a git hook, Tandem inherits variables that name another repository.
  const inherited = Object.keys(publicEnv).filter((name) => /^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$)/.test(name))
  const cleanEnv = { ...Object.fromEntries(inherited.map((name) => [name, undefined])), ...OFFLINE }

  const run = Effect.fnUntraced(
    function* ({ args, cwd, roots, env, stdin }: GitCommand) {
      const child = yield* processes.spawn({
        command: yield* processes.find("git", roots),
        args: [...HARMLESS, ...args],
        cwd,
        env: { ...cleanEnv, ...env },
        stdin: stdin === undefined ? undefined : { text: stdin },
      })
      const [output, complaint] = yield* Effect.all(
        [Stream.runCollect(child.stdout), Stream.mkString(Stream.decodeText(child.stderr))],
        { concurrency: 2 },
      )
      if ((yield* child.exit).code === 0) return Buffer.concat(output)
      return yield* new GitError({ message: `git failed: ${oneLine(complaint, 400)}` })
    },
    Effect.scoped,
    (running, { timeoutMs = GIT_TIMEOUT_MS }) =>
      Effect.timeoutOrElse(running, {
        duration: timeoutMs,
        orElse: () => new GitError({ message: "git took too long" }),
      }),
    Effect.catchTag("SpawnError", ({ message }) => new GitError({ message })),
  )

  const repositoryOf = Effect.fnUntraced(function* (folder: string, roots: ReadonlyArray<string>) {
    const nearest = yield* nearestGitTop(disk, folder)
    if (nearest === undefined) return undefined
    const ask = (...args: ReadonlyArray<string>): Effect.Effect<string> =>
      run({ args, cwd: folder, roots }).pipe(
        Effect.map(String),
        Effect.orElseSucceed(() => ""),
      )
    const [places, settings, ignored] = yield* Effect.all(
      [
        ask("rev-parse", "--show-object-format", "--show-toplevel", ...GIT_PATHS),
        ask("config", "--null", "--type=path", "--get-regexp", SETTINGS),
        nearest === folder ? Effect.succeed("") : ask("check-ignore", "--no-index", folder),
      ],
      { concurrency: "unbounded" },
    )
    const [objectFormat = "", ...paths] = places.split("\n").slice(0, -1)
    const [top, index, objects, hooks, attributes, more] = paths.map((path) => resolve(folder, path))
    // There are more lines than paths when a path holds a line end.
    if (!top || !index || !objects || !hooks || !attributes || more || ignored) return undefined
    const config = new Map(
      [...settings.matchAll(/([^\n\0]+)\n([^\0]*)/g)].map(([, key = "", value = ""]) => [key, value]),
    )
    return { top, index, objects, objectFormat, hooks, attributes, config }
  })

  return Git.of({ run, repositoryOf })
})

export const systemGit: Layer.Layer<Git, never, Disk | Host | Processes> = Layer.effect(Git, make)
