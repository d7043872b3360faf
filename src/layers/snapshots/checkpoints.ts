/** Compares a snapshot from before a turn's first change with one from its end, and keeps only what differs. */
import * as fs from "node:fs"
import { Effect, Result, type Scope, Semaphore } from "effect"
import { digest } from "../../domain/digest.ts"
import { MAX_SNAPSHOT_BYTES } from "../../domain/limits.ts"
import { dirname, join } from "../../domain/path.ts"
import { type Changes, NO_CHANGES, type Version } from "../../domain/session/changes.ts"
import { Disk, DiskError } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import { Checkpoints, type NotedWrite } from "../../services/session/checkpoints.ts"
import { linkStats, makePrivateFolder, orUndefined, reasonOf } from "../system/syscalls.ts"
import { compare, type Content } from "./diff.ts"
import { contentAt, openPack, type Pack, type Scan, scan, type Walk } from "./scan.ts"

const SLICE_MS = 10

/** Runs a long synchronous job in slices, so that other sessions and a cancel get their turn. */
const sliced = Effect.fnUntraced(function* <A>(
  job: Generator<undefined, A>,
): Effect.fn.Return<Result.Result<A, string>> {
  const slice = (): IteratorResult<undefined, A> => {
    const until = performance.now() + SLICE_MS
    for (let steps = 1; ; steps++) {
      const step = job.next()
      if (step.done || (steps % 16 === 0 && performance.now() > until)) return step
    }
  }
  while (true) {
    const step = Result.try({ try: slice, catch: reasonOf })
    if (Result.isFailure(step)) return Result.fail(step.failure)
    if (step.success.done) return Result.succeed(step.success.value)
    yield* Effect.yieldNow
  }
})

export const makeCheckpoints = Effect.fnUntraced(function* (
  folder: string,
): Effect.fn.Return<Checkpoints["Service"], never, Disk | Host | Redactor | Scope.Scope> {
  const disk = yield* Disk
  const host = yield* Host
  const { redact } = yield* Redactor
  const except = yield* disk.realPath(host.dataDir)
  const lock = yield* Semaphore.make(1)
  const blobs = join(folder, "undo")
  let pack: Pack | undefined
  let latest: Scan | undefined
  /** Why a first snapshot failed. It is not tried again in this session, since each try costs as much. */
  let obstacle: string | undefined
  let turn:
    | {
        readonly walk: Walk
        readonly before: Scan | undefined
        readonly writes: Map<string, NotedWrite & { readonly isUnsaved: boolean }>
      }
    | undefined
  const discardPack = (): void => {
    pack?.close()
    pack = undefined
    latest = undefined
  }
  yield* Effect.addFinalizer(() => Effect.sync(discardPack))

  function* first(walk: Walk): Generator<undefined, Scan> {
    if (pack && pack.size() > 2 * MAX_SNAPSHOT_BYTES) discardPack()
    makePrivateFolder(blobs)
    pack ??= openPack(join(blobs, "pack"))
    return yield* scan(walk, latest, pack)
  }

  const keep = ({ bytes, mode, link }: Content): Version => {
    const blob = digest(bytes)
    if (linkStats(join(blobs, blob))?.size !== bytes.length) fs.writeFileSync(join(blobs, blob), bytes, { mode: 0o600 })
    return { blob, mode, link }
  }

  const mayKeep = ({ bytes }: Content): boolean => {
    const text = Buffer.from(bytes).toString("latin1")
    return redact(text) === text
  }

  function* last({ walk, writes }: NonNullable<typeof turn>, before: Scan, store: Pack): Generator<undefined, Changes> {
    latest = yield* scan(walk, before, store)
    return yield* compare({ before, after: latest, pack: store, writes, mayKeep, keep })
  }

  const contentOf = ({ blob }: Version): Effect.Effect<Uint8Array, DiskError> =>
    Effect.flatMap(disk.read(join(blobs, blob), Infinity), (bytes) =>
      bytes && digest(bytes) === blob
        ? Effect.succeed(bytes)
        : Effect.fail(new DiskError({ message: "Its saved copy is missing or damaged." })),
    )

  const attempt = (call: () => void): Effect.Effect<void, DiskError> =>
    Effect.try({ try: call, catch: (error) => new DiskError({ message: reasonOf(error) }) })

  return {
    beforeChange: (roots) =>
      lock.withPermit(
        Effect.gen(function* () {
          if (turn) return false
          const walk = { roots, except, userIgnore: join(dirname(host.configDir), "git/ignore") }
          const taken = obstacle === undefined ? yield* sliced(first(walk)) : Result.fail(obstacle)
          obstacle = Result.isFailure(taken) ? taken.failure : undefined
          if (obstacle !== undefined) discardPack()
          turn = { walk, before: Result.getOrUndefined(taken), writes: new Map() }
          return true
        }),
      ),
    noteWrite: (write) =>
      Effect.sync(() => {
        const earlier = turn?.writes.get(write.path) ?? write
        const isUnsaved = !orUndefined(() => fs.readFileSync(write.path))?.equals(write.after)
        turn?.writes.set(write.path, { ...write, before: earlier.before, wasUnsaved: earlier.wasUnsaved, isUnsaved })
      }),
    finish: Effect.gen(function* () {
      const ended = turn
      turn = undefined
      if (!ended) return undefined
      const changes = ended.before && pack ? yield* sliced(last(ended, ended.before, pack)) : Result.fail(obstacle)
      return Result.getOrElse(changes, (why) => ({ ...NO_CHANGES, unknown: `no snapshot could be taken: ${why}` }))
    }),
    contentOf,
    holds: Effect.fnUntraced(function* (path, version) {
      // A folder above it that has become a link would send the write somewhere else.
      if ((yield* disk.realPath(dirname(path))) !== dirname(path)) return false
      const stats = linkStats(path)
      if (!stats || !version) return !stats && !version
      const bytes = (version.link ? stats.isSymbolicLink() : stats.isFile()) && contentAt(path, stats)
      return bytes ? digest(bytes) === version.blob : false
    }),
    put: Effect.fnUntraced(function* ({ path, before, after: version }) {
      const content = version && (yield* contentOf(version))
      if (!version || version.link || linkStats(path)?.isSymbolicLink()) yield* disk.remove(path)
      if (!version || !content) return
      yield* disk.makeFolder(dirname(path))
      if (version.link) return yield* attempt(() => fs.symlinkSync(Buffer.from(content), path))
      if (!(yield* disk.swap(path, yield* disk.read(path, Infinity), content)))
        return yield* new DiskError({ message: "It is being written." })
      // A mode that is no part of the change may have been set by the user since.
      if (before?.link !== false || before.mode !== version.mode) yield* attempt(() => fs.chmodSync(path, version.mode))
    }),
    removeIfEmpty: (path) => Effect.sync(() => orUndefined(() => fs.rmdirSync(path))),
  }
})
