/**
 * The copy of a project that all of its sessions share, in any process. Each session that relies on it leaves a claim
 * there, and a store with no live claim is removed. It is a cache: a session that finds its claim gone starts afresh.
 */
import * as fs from "node:fs"
import { Effect, type Scope } from "effect"
import { digest } from "../../domain/digest.ts"
import { basename, dirname, join } from "../../domain/path.ts"
import { newId } from "../../domain/random.ts"
import { statsAt } from "../system/file-names.ts"
import { signal } from "../system/platform.ts"
import { makePrivateFolder, namesIn, orUndefined } from "../system/syscalls.ts"
import { snapshotsFolder } from "./folders.ts"
import { MAX_PACKED_BYTES, writePack } from "./packs.ts"
import { type Copies, filesIn, type Keep, keepIn } from "./versions.ts"

/** What a snapshot leaves free for the logs: this much, or a tenth of a smaller disk. */
const RESERVE_BYTES = 256 * 1024 * 1024
/** A small file takes a whole block. */
const BLOCK_BYTES = 4096

export interface SharedStore {
  readonly folder: string
  readonly objects: string
  /** Leaves the session's claim. False if it was not there, so that nothing which was stored can be counted on. */
  readonly claim: () => boolean
  /** For one snapshot. It throws rather than fill the disk. What it keeps can be read after `finish`. */
  readonly keeper: (isBulk: boolean) => { readonly keep: Keep; readonly finish: () => void }
  /** Removes what only earlier snapshots needed, unless another session has a claim. */
  readonly prune: (paths: Iterable<string>) => void
  readonly release: Effect.Effect<void>
}

/** A claim is named for its process, and links to the file that a turn keeps until its changes are recorded. */
const isLive = (claim: string): boolean => signal(Number.parseInt(basename(claim)), 0) || fs.existsSync(claim)

const claimsOn = (store: string): ReadonlyArray<string> =>
  namesIn(join(store, "claims"))
    .map((name) => join(store, "claims", name))
    .filter(isLive)

/** Removes every store that no session needs. Each goes out of sight first, so that nobody claims half of one. */
export const sweepStores = Effect.fnUntraced(function* (dataDir: string) {
  const stores = snapshotsFolder(dataDir)
  for (const name of namesIn(stores)) {
    const trash = join(stores, `${yield* newId}.removed`)
    if (!name.endsWith(".removed") && claimsOn(join(stores, name)).length > 0) continue
    orUndefined(() => fs.renameSync(join(stores, name), trash))
    yield* Effect.ignore(Effect.tryPromise(() => fs.promises.rm(trash, { recursive: true, force: true })))
  }
})

export interface StoreOptions {
  readonly dataDir: string
  /** The project's folder, with its links resolved. */
  readonly root: string
  /** The file whose existence keeps the claim alive after the process has died. */
  readonly pending: string
  readonly holdsSecret: (bytes: Uint8Array) => boolean
}

export const openSharedStore = Effect.fnUntraced(function* ({
  dataDir,
  root,
  pending,
  holdsSecret,
}: StoreOptions): Effect.fn.Return<SharedStore, never, Scope.Scope> {
  const folder = join(snapshotsFolder(dataDir), digest(root))
  const objects = join(folder, "objects")
  const id = `${process.pid}-${yield* newId}`
  const own = join(folder, "claims", id)
  let packs = 0
  const release = Effect.suspend(() => {
    orUndefined(() => fs.unlinkSync(own))
    return sweepStores(dataDir)
  })
  // An unfinished turn keeps its claim, for whoever opens the session next.
  yield* Effect.addFinalizer(() => (fs.existsSync(pending) ? Effect.void : release))

  return {
    folder,
    objects,
    claim: () => {
      if (statsAt(own)) return true
      makePrivateFolder(dirname(own))
      fs.symlinkSync(pending, own)
      return false
    },
    keeper: (isBulk) => {
      const { bavail, blocks, bsize } = fs.statfsSync(folder)
      let room = blocks === 0 ? Infinity : bavail * bsize - Math.min(RESERVE_BYTES, (blocks * bsize) / 10)
      const files = filesIn(objects)
      const pack = isBulk ? writePack(folder, `${id}-${packs++}`) : undefined
      const listed = pack && new Set(namesIn(objects))
      const copies: Copies = {
        has: (blob, size) => pack?.has(blob) || (listed?.has(blob) !== false && files.has(blob, size)),
        put: (blob, bytes) => {
          const into = pack && bytes.length <= MAX_PACKED_BYTES ? pack : files
          room -= bytes.length + (into === files ? BLOCK_BYTES : 0)
          if (room < 0) throw new Error("the disk is nearly full")
          into.put(blob, bytes)
        },
      }
      return { keep: keepIn(copies, holdsSecret), finish: () => pack?.finish() }
    },
    prune: (paths) => {
      if (claimsOn(folder).some((claim) => claim !== own)) return
      for (const path of paths) orUndefined(() => fs.rmSync(path, { recursive: true }))
    },
    release,
  }
})
