/** A checkout and a branch that Tandem has made for a task, so that the task touches neither the user's tree nor another's. */
import { moved } from "./path.ts"
import { spell } from "./shell/words.ts"

/** Links are resolved in both paths. */
export interface Worktree {
  readonly name: string
  readonly branch: string
  /** The top of its checkout. */
  readonly path: string
  /** The top of the user's own. */
  readonly project: string
}

export const branchFor = (name: string): string => `tandem/${name}`

/** It must do as a folder's name and as a branch's, and never pass for an option. */
export const isWorktreeName = (name: string): boolean =>
  /^[a-z\d][\w.-]{0,63}$/i.test(name) && !/\.\.|\.$|\.lock$/.test(name)

export const NAME_RULE =
  'A name has up to 64 of A-Z, a-z, 0-9, ".", "_" and "-". It starts with a letter or a digit, has no "..", and does not end in "." or ".lock".'

/** The place in the user's tree that stands for one in the worktree. Any other path stays as it is. */
export const inProject = (path: string, worktree: Worktree | undefined): string =>
  worktree ? moved(path, worktree.path, worktree.project) : path

/** The other way round. */
export const inWorktree = (path: string, worktree: Worktree | undefined): string =>
  worktree ? moved(path, worktree.project, worktree.path) : path

export const describeMerge = ({ branch, project }: Worktree): string =>
  `To take its work, commit it there and run: ${spell(["git", "-C", project, "merge", branch])}`

export const describeWorktree = (worktree: Worktree): string =>
  `This session works in the worktree ${worktree.path}, without the uncommitted changes of your own tree. ${describeMerge(worktree)}`
