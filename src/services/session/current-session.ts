import { Context } from "effect"
import { join } from "../../domain/path.ts"
import type { Worktree } from "../../domain/worktree.ts"

/** The session that the running code works for. */
export class CurrentSession extends Context.Service<
  CurrentSession,
  {
    readonly id: string
    /** The folder that it works in. */
    readonly cwd: string
    /** The one of Tandem's making that `cwd` lies in. */
    readonly worktree?: Worktree | undefined
    /** A private folder on this host for the session's own files, such as the whole of a long output. */
    readonly folder: string
  }
>()("tandem/CurrentSession") {}

/** Where a session with this `folder` keeps long outputs. It is the only part of that folder that the model may read. */
export const outputFolder = (folder: string): string => join(folder, "output")
