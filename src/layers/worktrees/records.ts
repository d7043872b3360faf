/**
 * What processes tell each other of a project's worktrees: who is changing them, which are in use, and which are half
 * made. A mark with a pid ends with its process. Making a link is one step, which is what makes it a lock.
 */
import * as fs from "node:fs"
import { Effect, Schedule, type Scope } from "effect"
import { projectKey, recordsFolder } from "../../agent/session/worktree-places.ts"
import { CHECKOUT_TIMEOUT_MS } from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import { randomHex } from "../../domain/random.ts"
import type { Worktree } from "../../domain/worktree.ts"
import { Host } from "../../services/host.ts"
import { signal } from "../system/platform.ts"
import { codeOf, makePrivateFolder, namesIn, orUndefined, reasonOf } from "../system/syscalls.ts"
import { WorktreeError } from "./worktree-git.ts"

const LOCK_POLL_MS = 25

export interface Records {
  /** Until its scope ends, nobody else makes or removes a worktree of this project, or starts to use one. */
  readonly lock: Effect.Effect<void, WorktreeError, Scope.Scope>
  readonly use: Effect.Effect<void, WorktreeError, Scope.Scope>
  readonly isInUse: () => boolean
  /** Its checkout was begun and never finished, so no session has worked in it. */
  readonly isUnfinished: () => boolean
  readonly setUnfinished: (isUnfinished: boolean) => Effect.Effect<void, WorktreeError>
}

const isAlive = (pid: string): boolean => /^[1-9]\d*$/.test(pid) && signal(Number(pid), 0)

const isAbandoned = (lock: string): boolean => {
  const holder = orUndefined(() => fs.readlinkSync(lock))
  return holder !== undefined && !isAlive(holder)
}

/** A dead holder's link is removed under a lock of its own, or a slow process would remove the next holder's. */
const tryLock = (lock: string): boolean => {
  const clearing = `${lock}.clearing`
  if (isAbandoned(lock) && tryLock(clearing)) {
    if (isAbandoned(lock)) orUndefined(() => fs.unlinkSync(lock))
    fs.unlinkSync(clearing)
  }
  try {
    fs.symlinkSync(String(process.pid), lock)
    return true
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false
    throw error
  }
}

export const recordsOf = Effect.fnUntraced(function* ({
  name,
  project,
}: Worktree): Effect.fn.Return<Records, never, Host> {
  const folder = recordsFolder(yield* Host, projectKey(project))
  const lockPath = join(folder, "lock")
  const users = join(folder, `${name}.users`)
  const unfinished = join(folder, `${name}.unfinished`)
  const write = <A>(call: () => A): Effect.Effect<A, WorktreeError> =>
    Effect.try({
      try: call,
      catch: (error) => new WorktreeError({ message: `Could not write in ${folder}: ${reasonOf(error)}.` }),
    })
  const remove = (path: string): Effect.Effect<void> => Effect.sync(() => orUndefined(() => fs.unlinkSync(path)))

  const claim = write(() => {
    makePrivateFolder(folder)
    return tryLock(lockPath)
  })
  const busy = (): WorktreeError =>
    new WorktreeError({
      message: `Another process is changing this project's worktrees. If none is, remove ${lockPath}.`,
    })

  return {
    lock: Effect.acquireRelease(claim, (isHeld) => (isHeld ? remove(lockPath) : Effect.void)).pipe(
      Effect.repeat({ until: (isHeld) => isHeld, schedule: Schedule.spaced(LOCK_POLL_MS) }),
      Effect.timeoutOrElse({ duration: CHECKOUT_TIMEOUT_MS, orElse: busy }),
      Effect.asVoid,
    ),
    use: Effect.flatMap(randomHex(8), (id) => {
      const mark = join(users, `${process.pid}-${id}`)
      const add = write(() => {
        makePrivateFolder(users)
        fs.writeFileSync(mark, "")
      })
      return Effect.acquireRelease(add, () => remove(mark))
    }),
    isInUse: () => namesIn(users).some((mark) => isAlive(mark.replace(/-.*/, ""))),
    isUnfinished: () => fs.existsSync(unfinished),
    setUnfinished: (isUnfinished) =>
      write(() => (isUnfinished ? fs.writeFileSync(unfinished, "") : fs.rmSync(unfinished, { force: true }))),
  }
})
