import { Context, Data, Effect, Option } from "effect"
import { ancestors, join } from "../domain/path.ts"
import { type Disk, exists } from "./disk.ts"
import type { Environment } from "./host.ts"

export class GitError extends Data.TaggedError("GitError")<{ readonly message: string }> {}

/** All of these paths are absolute, and none but `top` need exist. */
export interface Repository {
  readonly top: string
  readonly index: string
  readonly objects: string
  readonly objectFormat: string
  /** The folder whose hooks git runs, `core.hooksPath` included. */
  readonly hooks: string
  /** The repository's own attributes, which no commit holds. */
  readonly attributes: string
  /** `core.excludesfile`, `core.attributesfile` and `core.autocrlf`, where they are set. */
  readonly config: ReadonlyMap<string, string>
}

export interface GitCommand {
  readonly args: ReadonlyArray<string>
  readonly cwd: string
  /** The folders that the model may write in. No `git` inside them is run. */
  readonly roots: ReadonlyArray<string>
  readonly env?: Environment
  readonly stdin?: string
  /** In place of `GIT_TIMEOUT_MS`. */
  readonly timeoutMs?: number
}

/** Git for Tandem's own purposes. Nobody is asked about it, so it must execute nothing that a repository configures. */
export class Git extends Context.Service<
  Git,
  {
    /** Undefined outside a repository, in a folder that its repository ignores, and where git cannot be had. */
    readonly repositoryOf: (folder: string, roots: ReadonlyArray<string>) => Effect.Effect<Repository | undefined>
    /**
     * Gives the output. The file system monitor and every transport are off. A command that reads the content of
     * working files would still run filters, so it is given a `GIT_DIR` of Tandem's own, or switches each off.
     */
    readonly run: (command: GitCommand) => Effect.Effect<Uint8Array, GitError>
  }
>()("tandem/Git") {}

/** Whether the folder has a `.git`. It runs no git, and does not look inside. */
export const hasDotGit = (disk: Disk["Service"], folder: string): Effect.Effect<boolean> =>
  exists(disk, join(folder, ".git"))

/** The nearest folder that has one, from `folder` upwards. */
export const nearestGitTop = (disk: Disk["Service"], folder: string): Effect.Effect<string | undefined> =>
  Effect.map(
    Effect.findFirst(ancestors(folder), (above) => hasDotGit(disk, above)),
    Option.getOrUndefined,
  )
