/** Makes a worktree, or finds it again. It never resets a branch, and never writes in a checkout that has been used. */
import { Effect, type Scope } from "effect"
import { listedFolder, projectKey, recordsFolder, worktreesFolder } from "../../agent/session/worktree-places.ts"
import { dirname, isInside, join } from "../../domain/path.ts"
import { listed, oneLine } from "../../domain/text.ts"
import { branchFor, inWorktree, isWorktreeName, NAME_RULE, type Worktree } from "../../domain/worktree.ts"
import { Disk } from "../../services/disk.ts"
import { Git } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { makePrivateFolder, orUndefined } from "../system/syscalls.ts"
import { type Records, recordsOf } from "./records.ts"
import { asWorktreeError, gitIn, gitInside, WorktreeError, type WorktreeGit } from "./worktree-git.ts"

type Needs = Disk | Git | Host
type Notes = ReadonlyArray<string>

/** The top of the user's checkout, also from inside one of its worktrees. */
export const projectOf = Effect.fnUntraced(function* (cwd: string): Effect.fn.Return<string, WorktreeError, Needs> {
  const folder = yield* listedFolder(cwd)
  const repository = yield* (yield* Git).repositoryOf(folder, [folder])
  if (repository) return yield* (yield* Disk).realPath(repository.top)
  return yield* new WorktreeError({
    message: `A worktree needs git and a repository, and ${folder} is in none, or is ignored by it.`,
  })
})

export const worktreeNamed = Effect.fnUntraced(function* (
  project: string,
  name: string,
): Effect.fn.Return<Worktree, WorktreeError, Disk | Host> {
  if (!isWorktreeName(name))
    return yield* new WorktreeError({
      message: `${JSON.stringify(oneLine(name, 80))} cannot name a worktree. ${NAME_RULE}`,
    })
  return { name, branch: branchFor(name), path: join(yield* worktreesFolder, projectKey(project), name), project }
})

/** Registers the worktree with git, without its files. */
const add = Effect.fnUntraced(function* (worktree: Worktree, records: Records) {
  const { branch, path, project } = worktree
  const git = yield* gitIn(project, worktree)
  const hasBranch = (yield* git.ask("rev-parse", "--verify", `refs/heads/${branch}`)) !== undefined
  if (!hasBranch && (yield* git.ask("rev-parse", "--verify", "HEAD^{commit}")) === undefined)
    return yield* new WorktreeError({ message: `A worktree starts from a commit, and ${project} has none yet.` })
  // Git still lists a worktree whose folder was deleted by hand, and would refuse its place.
  if (!(yield* (yield* Disk).stat(path))) yield* git.ask("worktree", "remove", path)
  orUndefined(() => makePrivateFolder(dirname(path)))
  yield* records.setUnfinished(true)
  yield* git
    .run("worktree", "add", "--quiet", "--no-checkout", ...(hasBranch ? [path, branch] : ["-b", branch, path, "HEAD"]))
    .pipe(
      Effect.mapError(({ message }) => new WorktreeError({ message: `The worktree was not made. ${message}` })),
      Effect.tapError(() => records.setUnfinished(false)),
    )
  return hasBranch ? [`The branch ${branch} was there already, so the worktree goes on from its last commit.`] : []
})

/** What a checkout by the user would have done, and this one has not. */
const leftUndone = Effect.fnUntraced(function* (git: WorktreeGit) {
  const files = (...pathspecs: ReadonlyArray<string>): Effect.Effect<ReadonlyArray<string>> =>
    Effect.map(git.ask("ls-files", "-z", "--", ...pathspecs), (output = "") => output.split("\0").filter(Boolean))
  const filtered = git.hasFilters ? yield* files(":(exclude,attr:!filter)", ":(exclude,attr:-filter)") : []
  return [
    (yield* files(".gitmodules")).length > 0 &&
      "The worktree's submodules are empty. git submodule update --init fills them.",
    filtered.length > 0 &&
      `Git's filters were not run, so the worktree has these files as git stores them: ${listed(filtered, 200)}. Check them out again there, as with git lfs checkout.`,
  ].filter((note) => note !== false)
})

/** Needs the lock. */
const ensure = Effect.fnUntraced(function* (
  worktree: Worktree,
  cwd: string,
  records: Records,
): Effect.fn.Return<Notes, WorktreeError, Needs> {
  const disk = yield* Disk
  const notes: Array<string> = []
  if ((yield* disk.list(worktree.path)).length === 0) notes.push(...(yield* add(worktree, records)))
  if (records.isUnfinished()) {
    const git = yield* gitInside(worktree)
    yield* git.run("reset", "--quiet", "--hard")
    yield* records.setUnfinished(false)
    notes.push(...(yield* leftUndone(git)))
  }
  if (!isInside(worktree.path, yield* disk.realPath(cwd)))
    return yield* new WorktreeError({ message: `${cwd} is a link that leads out of the worktree.` })
  // The session's folder may be one that no commit has.
  yield* Effect.mapError(disk.makeFolder(cwd), asWorktreeError)
  return notes
})

/** Gives the folder in the worktree that stands for `folder`, and what the user should know of a new checkout. */
export const openWorktree = Effect.fnUntraced(function* (
  folder: string,
  name: string,
): Effect.fn.Return<{ readonly cwd: string; readonly notes: Notes }, WorktreeError, Needs | Scope.Scope> {
  const project = yield* projectOf(folder)
  const worktree = yield* worktreeNamed(project, name)
  if (isInside(project, worktree.path))
    return yield* new WorktreeError({
      message: `The worktree would lie inside the repository ${project} itself. Set XDG_DATA_HOME to a folder outside it.`,
    })
  const cwd = inWorktree(yield* listedFolder(folder), worktree)
  const records = yield* recordsOf(worktree)
  yield* records.lock
  const record = join(recordsFolder(yield* Host, projectKey(project)), "project")
  yield* Effect.mapError((yield* Disk).writePrivate(record, project), asWorktreeError)
  const notes = yield* ensure(worktree, cwd, records)
  yield* gitInside(worktree)
  return { cwd, notes }
}, Effect.scoped)

/**
 * Keeps a session's worktree from being tidied until the scope ends. One that has been removed is made again, so that
 * the session does not go on in the user's tree.
 */
export const useWorktree = Effect.fnUntraced(function* (
  worktree: Worktree,
  cwd: string,
): Effect.fn.Return<Notes, WorktreeError, Needs | Scope.Scope> {
  const records = yield* recordsOf(worktree)
  // A tidying that has the lock now ends first, and a later one sees the mark.
  yield* records.use
  return yield* Effect.scoped(Effect.andThen(records.lock, ensure(worktree, cwd, records)))
})
