/** A settings file that has been read, and what its readers have found to say about it. */
import type { SettingsFile } from "../../domain/settings/schema.ts"
import type { UnknownKey } from "../../domain/settings/unknown-keys.ts"
import type { Worktree } from "../../domain/worktree.ts"
import type { Finding, Owner } from "../../services/settings.ts"

export interface Source {
  readonly path: string
  readonly owner: Owner
  /** Where its relative paths start. */
  readonly base: string
  /** For a session in a worktree, the place in the user's tree that `base` stands for. */
  readonly baseInProject?: string
  /** In Claude Code's settings, the folder that a rule's leading slash stands for. */
  readonly root?: string | undefined
  readonly content: SettingsFile
  /** Those of its own servers that are not to start in this project. */
  readonly switchedOff?: ReadonlyArray<string>
  readonly unknownKeys: ReadonlyArray<UnknownKey>
}

/** In the order in which they count, the least first. */
export interface Sources {
  readonly projectRoot: string
  /** The session's folder, with its links resolved. */
  readonly cwd: string
  readonly worktree?: Worktree
  readonly claude: ReadonlyArray<Source>
  readonly own: ReadonlyArray<Source>
  readonly project: ReadonlyArray<Source>
  /** Those of a repository that is not the project, or of a worktree. They can only restrict it. */
  readonly above: ReadonlyArray<Source>
}

export type Tell = (level: Finding["level"], text: string) => void

/** The value of the last file that has one. */
export const lastOf = <Key extends keyof SettingsFile>(
  sources: ReadonlyArray<Source>,
  key: Key,
): NonNullable<SettingsFile[Key]> | undefined =>
  sources.map(({ content }) => content[key] ?? undefined).findLast((value) => value !== undefined)
