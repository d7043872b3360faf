/** What a turn found, on disk from before its first change: one line for the snapshot, and one for each write since. */
import * as fs from "node:fs"
import { Effect, Option, Schema } from "effect"
import { dirname, moved, relative, resolve } from "../../domain/path.ts"
import { Version } from "../../domain/undo/changes.ts"
import { Git, GitError } from "../../services/git.ts"
import { makePrivateFolder, orUndefined } from "../system/syscalls.ts"
import type { Write } from "./compare.ts"
import { reopenBase } from "./git-base.ts"
import { baseHolding, type Root, type Snapshot } from "./snapshot.ts"

export interface PendingTurn {
  readonly turnId: string
  /** The session's folder, with its links resolved. */
  readonly root: string
  /** The shared store that has the content of `found`. */
  readonly store: string
  readonly head?: string
  /** The snapshot, or why there is none. */
  readonly found: Snapshot | string
  readonly writes: Array<Write>
}

const StoredEntry = Schema.Struct({
  stamp: Schema.String,
  isSettled: Schema.Boolean,
  version: Version,
  inGit: Schema.optional(Schema.Boolean),
})
const StoredSnapshot = Schema.Struct({
  roots: Schema.Array(
    Schema.Struct({
      path: Schema.String,
      base: Schema.optional(Schema.Struct({ folder: Schema.String, top: Schema.String, objects: Schema.String })),
    }),
  ),
  files: Schema.Array(Schema.Tuple([Schema.String, Schema.NullOr(StoredEntry)])),
  /** Those of them that no base holds, whether git tracks them or not. */
  unheld: Schema.Array(Schema.String),
  folders: Schema.Array(Schema.Tuple([Schema.String, Schema.Int])),
  ignored: Schema.Array(Schema.String),
  unreadable: Schema.Array(Schema.String),
})
const StoredTurn = Schema.Struct({
  turnId: Schema.String,
  root: Schema.String,
  store: Schema.String,
  head: Schema.optional(Schema.String),
  found: Schema.Union([Schema.String, StoredSnapshot]),
})
const StoredWrite = Schema.Struct({
  path: Schema.String,
  before: Schema.optional(Version),
  wasUnsaved: Schema.Boolean,
  after: Version,
  stamp: Schema.String,
})

const toStored = (snapshot: Snapshot): typeof StoredSnapshot.Type => ({
  roots: snapshot.roots.map(({ path, base }) => ({
    path,
    base: base && { folder: base.folder, top: base.top, objects: base.objects },
  })),
  files: [...snapshot.files],
  unheld: [...snapshot.files.keys()].filter(
    (path) => snapshot.roots.some(({ base }) => base) && !baseHolding(snapshot, path),
  ),
  folders: [...snapshot.folders],
  ignored: [...snapshot.ignored],
  unreadable: [...snapshot.unreadable],
})

const lineOf = (value: typeof StoredTurn.Type | typeof StoredWrite.Type): string => `${JSON.stringify(value)}\n`

export const savePendingTurn = (file: string, { found, writes, ...rest }: PendingTurn): void => {
  const lines = [{ ...rest, found: typeof found === "string" ? found : toStored(found) }, ...writes].map(lineOf)
  makePrivateFolder(dirname(file))
  fs.writeFileSync(`${file}.tmp`, lines.join(""), { mode: 0o600 })
  fs.renameSync(`${file}.tmp`, file)
}

export const savePendingWrite = (file: string, write: Write): void =>
  fs.appendFileSync(file, lineOf(write), { mode: 0o600 })

const fromStored = Effect.fnUntraced(function* (stored: typeof StoredSnapshot.Type, from: string, to: string) {
  const place = (path: string): string => moved(path, from, to)
  const paths = stored.roots.map(({ path }) => place(path))
  const unheld = new Set(stored.unheld.map(place))
  const roots = yield* Effect.forEach(
    stored.roots,
    Effect.fnUntraced(function* ({ path, base }): Effect.fn.Return<Root, GitError, Git> {
      const root = place(path)
      if (!base) return { path: root }
      const moves = { top: resolve(root, relative(path, base.top)), objects: base.objects }
      const { top, objects } = (root === path ? undefined : yield* (yield* Git).repositoryOf(root, paths)) ?? moves
      return { path: root, base: yield* reopenBase({ folder: base.folder, root, top, objects, roots: paths }, unheld) }
    }),
  )
  return {
    roots,
    files: new Map(stored.files.map(([path, entry]) => [place(path), entry])),
    folders: new Map(stored.folders.map(([path, mode]) => [place(path), mode])),
    ignored: new Set(stored.ignored.map(place)),
    unreadable: new Set(stored.unreadable.map(place)),
  }
})

/** The turn that another process left, as if it had run in `root`. Undefined if there is none to be read. */
export const loadPendingTurn = Effect.fnUntraced(function* (
  file: string,
  root: string,
): Effect.fn.Return<PendingTurn | undefined, never, Git> {
  const [first = "", ...rest] = orUndefined(() => fs.readFileSync(file, "utf8").split("\n")) ?? []
  const stored = Option.getOrUndefined(Schema.decodeUnknownOption(Schema.fromJsonString(StoredTurn))(first))
  if (!stored) return undefined
  const decodeWrite = Schema.decodeUnknownOption(Schema.fromJsonString(StoredWrite))
  const writes = rest.flatMap((line) => Option.toArray(decodeWrite(line)))
  return {
    ...stored,
    root,
    found:
      typeof stored.found === "string"
        ? stored.found
        : yield* Effect.catch(fromStored(stored.found, stored.root, root), ({ message }) => Effect.succeed(message)),
    writes: writes.map((write) => ({ ...write, path: moved(write.path, stored.root, root) })),
  }
})
