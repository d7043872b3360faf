import { Context, Data, type Effect } from "effect"
import type { Hook } from "../domain/hooks/definitions.ts"
import type { McpServerConfig } from "../domain/mcp/servers.ts"
import type { Providers } from "../domain/model/provider.ts"
import type { Rules } from "../domain/permissions/policy.ts"
import type { Effort, Mode } from "../domain/session/options.ts"
import type { Price, SavedAnswer, SettingsFile } from "../domain/settings/schema.ts"
import type { DiskError } from "./disk.ts"

export class SettingsError extends Data.TaggedError("SettingsError")<{ readonly message: string }> {}

type ShellChoice = "builtin" | "editor"

/** Whose a file is: the user's for Tandem, the user's for Claude Code, or the project's. The last two need trust. */
export type Owner = "user" | "claude" | "project"

/** The settings that let something happen unasked. */
export interface Grants {
  readonly allow: Rules["allow"]
  readonly servers: ReadonlyArray<McpServerConfig>
  readonly directories: ReadonlyArray<string>
  readonly hooks: ReadonlyArray<Hook>
}

/** What some files would grant, if the user trusted them. */
export interface GrantsOnTrust extends Grants {
  readonly owner: Exclude<Owner, "user">
  /** One that asks less than `default`. */
  readonly mode: Mode | undefined
  /** Changes whenever they do. */
  readonly digest: string
  /** What `digest` would be if no file switched a server off. Trust in that covers these too. */
  readonly widestDigest: string
  /** What would run or be allowed, with no secret in it. */
  readonly summary: string
}

export interface ProjectGrants extends GrantsOnTrust {
  readonly shell: ShellChoice
  /** One from another provider than the user's own. */
  readonly model: string | undefined
}

/** A server's entry, as a file has it. */
export interface ListedServer {
  readonly name: string
  readonly entry: unknown
  readonly path: string
  readonly owner: Owner
  /** The file that switches it off. */
  readonly switchedOffBy: string | undefined
}

/** Something in a file that is not done as it is written. */
export interface Finding {
  /** A `fault` fails `doctor`. A session tells of faults and notices, and only `doctor` of a `remark`. */
  readonly level: "fault" | "notice" | "remark"
  readonly text: string
}

/** A file that was read. */
export interface FileReport {
  readonly path: string
  readonly owner: Owner
  /** What holds in any case, such as "2 deny rules". */
  readonly gives: ReadonlyArray<string>
  /** What holds once its owner is trusted. */
  readonly grants: ReadonlyArray<string>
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
  /** From the user's own files for Claude Code. It has one digest for all projects. */
  readonly claude: GrantsOnTrust | undefined
  /** From the one that counts least. */
  readonly listedServers: ReadonlyArray<ListedServer>
  readonly files: ReadonlyArray<FileReport>
  readonly findings: ReadonlyArray<Finding>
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
    readonly isTrusted: (grants: GrantsOnTrust) => Effect.Effect<boolean>
    readonly trust: (grants: GrantsOnTrust) => Effect.Effect<void, DiskError>
  }
>()("tandem/Settings") {}
