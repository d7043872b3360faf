import { Context, Data, type Effect } from "effect"
import type { McpServerConfig } from "../domain/mcp.ts"
import type { Providers } from "../domain/model/provider.ts"
import type { Rules } from "../domain/permissions/policy.ts"
import type { Effort, Mode } from "../domain/session/options.ts"
import type { Price, SavedAnswer, SettingsFile } from "../domain/settings.ts"
import type { DiskError } from "./disk.ts"

export class SettingsError extends Data.TaggedError("SettingsError")<{ readonly message: string }> {}

type ShellChoice = "builtin" | "editor"

/** The settings that let something happen unasked. */
export interface Grants {
  readonly allow: Rules["allow"]
  readonly servers: ReadonlyArray<McpServerConfig>
  readonly directories: ReadonlyArray<string>
}

/** What a project's own files would grant, if the user trusted them. */
export interface ProjectGrants extends Grants {
  readonly shell: ShellChoice
  /** One that asks less than `default`. */
  readonly mode: Mode | undefined
  /** One from another provider than the user's own. */
  readonly model: string | undefined
  /** Changes whenever they do. */
  readonly digest: string
  /** What would run or be allowed, with no secret in it. */
  readonly summary: string
}

export interface Configuration extends Grants, Rules {
  /** The repository's root, or the session's folder outside a repository and in one that holds the home folder. */
  readonly projectRoot: string
  /** From the environment, else the files. */
  readonly model: string | undefined
  /** For a `ModelClient` that has no default of its own. */
  readonly fallbackModel: string
  readonly effort: Effort | undefined
  /** For new sessions. */
  readonly mode: Mode | undefined
  readonly saved: ReadonlyArray<SavedAnswer>
  readonly shell: ShellChoice
  readonly prices: Readonly<Record<string, Price>>
  readonly project: ProjectGrants | undefined
  /** Things the user should hear of that do not stop the session. */
  readonly warnings: ReadonlyArray<string>
}

/** Settings are read afresh on each call, so an edit takes effect at the next prompt. */
export class Settings extends Context.Service<
  Settings,
  {
    readonly user: Effect.Effect<SettingsFile, SettingsError>
    /** As `user`, or while the file is broken, as it last was. */
    readonly latestUser: Effect.Effect<SettingsFile>
    readonly providers: Effect.Effect<Providers, SettingsError>
    /** As `providers`, or while the file is broken, as they last were. */
    readonly latestProviders: Effect.Effect<Providers>
    readonly load: (cwd: string) => Effect.Effect<Configuration, SettingsError>
    readonly changeSaved: (
      projectRoot: string,
      update: (saved: ReadonlyArray<SavedAnswer>) => ReadonlyArray<SavedAnswer>,
    ) => Effect.Effect<void, SettingsError>
    readonly isTrusted: (grants: ProjectGrants) => Effect.Effect<boolean>
    readonly trust: (grants: ProjectGrants) => Effect.Effect<void, DiskError>
  }
>()("tandem/Settings") {}
