/** Compares a snapshot from before a turn's first change with one from its end, and keeps only what differs. */
import * as fs from "node:fs"
import { Context, Effect, Result, type Scope } from "effect"
import { Changes, NO_CHANGES } from "../../domain/undo/changes.ts"
import { Disk } from "../../services/disk.ts"
import { Git } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import { Checkpoints, type NotedWrite } from "../../services/session/checkpoints.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { statsAt } from "../system/file-names.ts"
import { attempt, ScanError } from "../system/sliced.ts"
import { stampOf } from "../system/stamps.ts"
import { orUndefined } from "../system/syscalls.ts"
import { compare, withWrites, type Write } from "./compare.ts"
import { pendingFile, versionsFolder } from "./folders.ts"
import { loadPendingTurn, type PendingTurn, savePendingTurn, savePendingWrite } from "./pending-turn.ts"
import { type BasedRoot, headOf, rootsFor } from "./roots.ts"
import { makeScanner } from "./scan.ts"
import { openSharedStore } from "./shared-store.ts"
import { baseHolding, replaced, type Snapshot, watches } from "./snapshot.ts"
import { filesIn, isFileOrLink, keepIn, modeOf, versionOf } from "./versions.ts"

const NEW_FILE_MODE = 0o666 & ~process.umask()

/** Follows one turn at a time. */
export interface ChangeTracker {
  /** Gives the reason if the turn has no snapshot. */
  readonly begin: (turnId: string, roots: ReadonlyArray<string>) => Effect.Effect<string | undefined>
  /** Takes up the turn that a dead process left, and gives its id. */
  readonly resume: Effect.Effect<string | undefined>
  readonly noteWrite: Checkpoints["Service"]["noteWrite"]
  readonly changes: Effect.Effect<Changes>
  /** Forgets the turn, once its changes are in the log. */
  readonly end: Effect.Effect<void>
}

const basesOf = ({ roots }: Snapshot): ReadonlyArray<string> => roots.flatMap(({ base }) => base?.folder ?? [])

export const makeChangeTracker: Effect.Effect<
  ChangeTracker,
  never,
  CurrentSession | Disk | Git | Host | Redactor | Scope.Scope
> = Effect.gen(function* () {
  const disk = yield* Disk
  const { dataDir } = yield* Host
  const { holdsSecret } = yield* Redactor
  const session = yield* CurrentSession
  const services = Context.pick(Git, Host)(yield* Effect.context<Git | Host>())
  const root = yield* disk.realPath(session.cwd)
  const except = yield* disk.realPath(dataDir)
  const pending = pendingFile(session.folder)
  const store = yield* openSharedStore({ dataDir, root, pending, holdsSecret })
  const own = versionsFolder(session.folder)
  const keep = keepIn(filesIn(own), holdsSecret)

  let scanner = makeScanner(store, except)
  let roots: ReadonlyArray<BasedRoot> = []
  let turn: PendingTurn | undefined
  /** Why a first snapshot failed. It is not tried again in this session, since each try costs as much. */
  let obstacle: string | undefined

  /** Takes out of the store what only the older of two snapshots needs. */
  const prune = (old: Snapshot | undefined, now: Snapshot): void => {
    if (!old) return
    const blobs = new Set([...replaced(old, now).values()].flatMap((entry) => entry?.version.blob ?? []))
    if (blobs.size > 0) now.files.forEach((entry) => entry && blobs.delete(entry.version.blob))
    const bases = basesOf(old).filter((folder) => !basesOf(now).includes(folder))
    store.prune([...bases, ...[...blobs].map((blob) => `${store.objects}/${blob}`)])
  }

  const find = Effect.fnUntraced(function* (paths: ReadonlyArray<string>) {
    if (!(yield* attempt(store.claim))) scanner = makeScanner(store, except)
    roots = yield* rootsFor(paths, store.folder, roots)
    const previous = scanner.latest()
    const [found, head] = yield* Effect.all([scanner.scan(roots), headOf(root, { roots })], { concurrency: 2 })
    prune(previous, found)
    return { found, head }
  })

  const begin = Effect.fnUntraced(function* (turnId: string, paths: ReadonlyArray<string>) {
    const start = (found: Pick<PendingTurn, "found" | "head">): Effect.Effect<void, ScanError> =>
      attempt(() => {
        turn = { turnId, root, store: store.folder, writes: [], ...found }
        savePendingTurn(pending, turn)
      })
    obstacle ??= yield* Effect.match(Effect.flatMap(find(paths), start), {
      onSuccess: () => undefined,
      onFailure: ({ message }) => message,
    })
    if (obstacle === undefined) return undefined
    yield* store.release
    yield* Effect.ignore(start({ found: obstacle }))
    return obstacle
  }, Effect.provideContext(services))

  const describe = ({ path, before, after }: NotedWrite): Write => {
    const stats = statsAt(path)
    const shape = { mode: stats ? modeOf(stats) : NEW_FILE_MODE, link: false, inode: stats?.ino }
    const wasUnsaved = before !== undefined && (before.unsaved || !stats)
    const found =
      isFileOrLink(stats) && !wasUnsaved ? versionOf(path, stats, keep) : before && { ...keep(before.bytes), ...shape }
    return { path, before: found, wasUnsaved, after: { ...keep(after), ...shape }, stamp: stampOf(stats) }
  }

  const noteWrite = Effect.fnUntraced(function* (noted: NotedWrite) {
    const path = yield* disk.realPath(noted.path)
    const current = turn
    const write = current && orUndefined(() => describe({ ...noted, path }))
    if (!current || !write) return { retract: Effect.void }
    current.writes.push(write)
    orUndefined(() => savePendingWrite(pending, write))
    const retract = Effect.sync(() => {
      if (current.writes.includes(write)) current.writes.splice(current.writes.indexOf(write), 1)
      orUndefined(() => savePendingTurn(pending, current))
    })
    return { retract }
  })

  const compareNow = Effect.fnUntraced(function* (found: Snapshot, { store: shared, head: before }: PendingTurn) {
    // If the store has given way meanwhile, nothing that `found` names is there for the next turn to rely on.
    const isIntact = yield* attempt(store.claim)
    const [now, after] = yield* Effect.all([scanner.scan(found.roots, found), headOf(root, found)], { concurrency: 2 })
    const changes = yield* compare(found, now, { stores: [...new Set([shared, store.folder])], own, keep })
    if (!isIntact) scanner = makeScanner(store, except)
    return { ...changes, head: before && after && before !== after ? { before, after } : undefined }
  })

  const changes = Effect.gen(function* () {
    if (!turn) return NO_CHANGES
    const { found, writes } = turn
    const compared =
      typeof found === "string" ? Result.fail({ message: found }) : yield* Effect.result(compareNow(found, turn))
    const seen = Result.getOrElse(compared, ({ message }): Changes => ({
      ...NO_CHANGES,
      unknown: `no snapshot could be taken: ${message}`,
    }))
    const isWatched = (path: string): boolean =>
      typeof found !== "string" &&
      Result.isSuccess(compared) &&
      (found.files.has(path) || !!baseHolding(found, path) || watches(found, path))
    return { ...(orUndefined(() => withWrites(seen, writes, isWatched, keep)) ?? seen), root }
  }).pipe(Effect.provideContext(services))

  return {
    begin,
    resume: Effect.map(Effect.provideContext(loadPendingTurn(pending, root), services), (left) => {
      turn = left
      return left?.turnId
    }),
    noteWrite,
    changes,
    end: Effect.sync(() => {
      const latest = scanner.latest()
      orUndefined(() => fs.rmSync(pending))
      if (latest && typeof turn?.found === "object") prune(turn.found, latest)
      turn = undefined
    }),
  }
})
