/**
 * The files of a root that git can give back exactly, so that a snapshot need not copy them. A base is a frozen copy of
 * the repository's index in a git folder of our own. That folder has none of the repository's configuration, so no
 * filter or monitor runs, and nothing that a turn does to the real index can move it.
 */
import * as fs from "node:fs"
import { Effect } from "effect"
import { digest } from "../../domain/digest.ts"
import { MAX_SNAPSHOT_FILE_BYTES } from "../../domain/limits.ts"
import { ancestors, dirname, isInside, join, relative } from "../../domain/path.ts"
import { Version } from "../../domain/undo/changes.ts"
import { Git, GitError, type Repository } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { below, isPlain, pathsIn, statsAt } from "../system/file-names.ts"
import { attempt } from "../system/sliced.ts"
import { stampOf } from "../system/stamps.ts"
import { orUndefined, reasonOf } from "../system/syscalls.ts"
import { type Keep } from "./versions.ts"

/** Every comparison is of the bytes as they are. */
const NO_CONVERSIONS = "* -text -eol -filter -ident -working-tree-encoding\n"
const NO_CONFIG = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_LITERAL_PATHSPECS: "1" }
/** Selects the files that have any of these attributes. */
const TRANSFORMED = [".", ":(exclude,attr:!filter !ident !working-tree-encoding)"]
const LIST_DIRTY = ["diff-files", "-z", "--name-only", "--relative", "--no-renames", "--ignore-submodules=all"]
/** Git tries each path that it is given on each file, so past this many it is asked about all. */
const MAX_PATHSPECS = 100
const BATCH_BYTES = 32 * 1024 * 1024

const PROGRAM_MODE = 0o777 & ~process.umask()
const PLAIN_MODE = PROGRAM_MODE & 0o666

/** Git knows only whether a file is a program. Any mode but the two that it would give must be recorded. */
export const isUsualMode = ({ mode, link }: Pick<Version, "mode" | "link">): boolean =>
  link || mode === PLAIN_MODE || mode === PROGRAM_MODE

export interface BasePlace {
  /** The git folder. */
  readonly folder: string
  readonly root: string
  readonly top: string
  /** The repository's objects. */
  readonly objects: string
  readonly roots: ReadonlyArray<string>
}

export interface GitBase extends BasePlace {
  /** The files that git can give back, unless they are dirty. */
  readonly held: ReadonlySet<string>
}

/** Changes whenever the index does, since git replaces the file. */
export const baseFolder = (store: string, root: string, repository: Repository): string =>
  join(store, `git-${digest(`${root}\0${stampOf(statsAt(repository.index))}`)}`)

const inBase = (
  { folder, root, top, objects, roots }: BasePlace,
  args: ReadonlyArray<string>,
  stdin?: string,
): Effect.Effect<Uint8Array, GitError, Git> => {
  // The turn may have removed the repository.
  const lent = fs.existsSync(objects) ? objects : undefined
  const env = { ...NO_CONFIG, GIT_DIR: folder, GIT_WORK_TREE: top, GIT_OBJECT_DIRECTORY: lent }
  return Git.use((git) => git.run({ args, cwd: root, roots, env, stdin }))
}

const freeze = (folder: string, { index, objectFormat }: Repository): void => {
  const draft = fs.mkdtempSync(`${folder}.`)
  try {
    for (const name of ["refs", "objects", "info"]) fs.mkdirSync(join(draft, name))
    const format =
      objectFormat === "sha1" ? "" : `[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat=${objectFormat}\n`
    fs.writeFileSync(join(draft, "config"), `${format}[core]\nattributesfile=/dev/null\n`)
    fs.writeFileSync(join(draft, "HEAD"), "ref: refs/heads/none\n")
    fs.writeFileSync(join(draft, "info/attributes"), NO_CONVERSIONS)
    // Git distrusts the entries that are as new as the index itself, so its time must stay.
    for (const name of fs.readdirSync(dirname(index)).filter((one) => /^(index$|sharedindex\.)/.test(one)))
      fs.cpSync(join(dirname(index), name), join(draft, name), { preserveTimestamps: true, dereference: true })
    // Another session may have been first.
    orUndefined(() => fs.renameSync(draft, folder))
  } finally {
    fs.rmSync(draft, { recursive: true, force: true })
  }
}

interface IndexEntry {
  readonly path: string
  readonly oid: string
  readonly kind: string
  readonly inode: number
  /** Of the working file, as git last saw it. */
  readonly size: number
  readonly storedSize: number
}

/** What the index says of some files, or of all, and how large their objects are. */
const entriesOf = Effect.fnUntraced(function* (base: BasePlace, wanted?: ReadonlySet<string>) {
  const names = [...(wanted ?? [])].map((path) => relative(base.root, path))
  const narrowed = names.length <= MAX_PATHSPECS && names.every(isPlain) ? names : []
  // Each record is followed by lines about it, which so come at the start of the next.
  const output = yield* inBase(base, ["ls-files", "-z", "--stage", "--debug", "--", ...narrowed])
  const parts = pathsIn(Buffer.concat([output, Buffer.of(0)]))
  const listed = parts.slice(0, -1).flatMap((part, at) => {
    const [, kind = "", oid = "", name = ""] = /^(\d{6}) (\w+) \d\t([^]*)/m.exec(part) ?? []
    const [, inode, size] = /ino: (\d+)[^]*?size: (\d+)/.exec(parts[at + 1] ?? "") ?? []
    const path = below(base.root, name)
    return wanted?.has(path) === false ? [] : [{ path, oid, kind, inode: Number(inode), size: Number(size) }]
  })
  const sizes = yield* inBase(
    base,
    ["cat-file", "--buffer", "--batch-check=%(objectsize)"],
    listed.map(({ oid }) => `${oid}\n`).join(""),
  )
  const stored = Buffer.from(sizes).toString().split("\n")
  return listed.map((entry, at): IndexEntry => ({ ...entry, storedSize: Number(stored[at]) }))
})

/** The tracked files whose objects may differ from them, through line ends, a filter or an encoding. */
const convertedFiles = Effect.fnUntraced(function* (
  place: BasePlace,
  repository: Repository,
  tracked: ReadonlyArray<string>,
) {
  const { configDir } = yield* Host
  const { root, roots, top } = place
  const attributeFiles = [
    repository.attributes,
    repository.config.get("core.attributesfile") ?? join(dirname(configDir), "git/attributes"),
    ...ancestors(root)
      .filter((folder) => isInside(top, folder))
      .map((folder) => join(folder, ".gitattributes")),
  ]
  const mayConvert =
    !/^(false|no|off|0)?$/i.test(repository.config.get("core.autocrlf") ?? "") ||
    attributeFiles.some((path) => fs.existsSync(path)) ||
    tracked.some((path) => path.endsWith("/.gitattributes"))
  if (!mayConvert) return []
  const [entries, transformed] = yield* Effect.all(
    [entriesOf(place), Git.use((git) => git.run({ args: ["ls-files", "-z", "--", ...TRANSFORMED], cwd: root, roots }))],
    { concurrency: 2 },
  )
  // Converting line ends always changes the size.
  return [
    ...entries.flatMap(({ path, size, storedSize }) => (size === storedSize ? [] : [path])),
    ...pathsIn(transformed).map((name) => below(root, name)),
  ]
})

/** Files that git has been told not to look at, and those in conflict, are not among these. */
const trackedIn = (place: BasePlace): Effect.Effect<ReadonlyArray<string>, GitError, Git> =>
  Effect.map(inBase(place, ["ls-files", "-z", "-v"]), (output) =>
    pathsIn(output).flatMap((line) => (line.startsWith("H ") ? below(place.root, line.slice(2)) : [])),
  )

export const makeBase = Effect.fnUntraced(function* (
  place: BasePlace,
  repository: Repository,
): Effect.fn.Return<GitBase, GitError, Git | Host> {
  if (!fs.existsSync(place.folder))
    yield* Effect.try({
      try: () => freeze(place.folder, repository),
      catch: (error) => new GitError({ message: reasonOf(error) }),
    })
  const tracked = yield* trackedIn(place)
  const held = new Set(tracked)
  for (const path of yield* convertedFiles(place, repository, tracked)) held.delete(path)
  return { ...place, held }
})

/** The base of a snapshot that another process took. `copied` are the files that the snapshot keeps itself. */
export const reopenBase = (place: BasePlace, copied: ReadonlySet<string>): Effect.Effect<GitBase, GitError, Git> =>
  Effect.map(trackedIn(place), (tracked) => ({ ...place, held: new Set(tracked.filter((path) => !copied.has(path))) }))

/** The tracked files that may no longer be as the index has them. */
export const dirtyIn = (base: GitBase, { oneThread = false } = {}): Effect.Effect<ReadonlySet<string>, GitError, Git> =>
  Effect.map(
    inBase(base, ["-c", `core.preloadIndex=${!oneThread}`, ...LIST_DIRTY]),
    (output) => new Set(pathsIn(output).map((name) => below(base.root, name))),
  )

/** Clears the files whose times alone have changed, as those of a copied project have. */
export const refresh = (base: GitBase): Effect.Effect<void, never, Git> =>
  Effect.ignore(inBase(base, ["update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh"]))

/** The versions that the base has of these files, with their content copied out through `keep`. */
export const versionsIn = Effect.fnUntraced(function* (base: GitBase, paths: ReadonlySet<string>, keep: Keep) {
  const versions = new Map<string, Version>()
  const batches: Array<Array<IndexEntry>> = []
  let room = 0
  for (const entry of yield* entriesOf(base, paths)) {
    const { path, oid, kind, inode, size, storedSize } = entry
    const link = kind === "120000"
    const mode = kind === "100755" ? PROGRAM_MODE : PLAIN_MODE
    versions.set(path, {
      blob: oid,
      mode,
      link,
      inode,
      missing: size > MAX_SNAPSHOT_FILE_BYTES ? "large" : "unavailable",
    })
    if (size !== storedSize || size > MAX_SNAPSHOT_FILE_BYTES) continue
    if (room < size || batches.length === 0) {
      batches.push([])
      room = BATCH_BYTES
    }
    batches.at(-1)?.push(entry)
    room -= size
  }
  for (const batch of batches) {
    // With an empty format, each object comes between two line ends.
    const output = yield* inBase(
      base,
      ["cat-file", "--buffer", "--batch="],
      batch.map(({ oid }) => `${oid}\n`).join(""),
    )
    if (output.length !== batch.reduce((sum, { size }) => sum + size + 2, 0)) continue
    let at = 1
    for (const { path, size } of batch) {
      const kept = yield* attempt(() => keep(output.subarray(at, at + size)))
      const known = versions.get(path)
      if (known) versions.set(path, { ...known, missing: undefined, ...kept })
      at += size + 2
    }
  }
  return versions
})
