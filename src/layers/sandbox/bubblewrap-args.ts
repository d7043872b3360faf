/**
 * The arguments of the two bwraps: a session's, around its supervisor, and each command's inside that. Secrets are
 * already hidden from the outer one, so that no mount of the inner one can bring them back.
 */
import { ancestors, isInside, join } from "../../domain/path.ts"
import { type Confinement, type Hidden, outermost, type SandboxView } from "../../domain/sandbox/confinement.ts"

/** The session's own, and empty at first. */
export const TMP_FOLDERS: ReadonlyArray<string> = ["/tmp", "/var/tmp"]
/** Where the supervisor sees the state folder. */
export const STATE_MOUNT = "/run/tandem"

interface Mount {
  readonly path: string
  /** A `private` folder is empty and can be written, and a `hidden` one is empty and cannot. */
  readonly kind: "writable" | "readOnly" | "private" | "hidden" | "covered"
  /** What covers a file. Without its device, `/dev/null` cannot even be opened. */
  readonly source?: string
  readonly inode?: number
}

const STRICTNESS = ["private", "writable", "readOnly", "covered", "hidden"]

const hiding = ({ path, isFolder, substitute }: Hidden, stateFolder: string): Mount =>
  isFolder
    ? { path, kind: "hidden" }
    : { path, kind: "covered", source: substitute ? join(stateFolder, substitute) : "/dev/null" }

/** The strictest mount for each path, outer paths first. */
const inOrder = (mounts: ReadonlyArray<Mount>): ReadonlyArray<Mount> => {
  const sorted = mounts.toSorted((a, b) => STRICTNESS.indexOf(a.kind) - STRICTNESS.indexOf(b.kind))
  return [...new Map(sorted.map((mount) => [mount.path, mount])).values()].toSorted(
    (a, b) => a.path.length - b.path.length,
  )
}

/** What becomes of a path by the nearest mount above it. */
const kindAbove = (mounts: ReadonlyMap<string, Mount>, path: string): Mount["kind"] =>
  ancestors(path)
    .slice(1)
    .map((folder) => mounts.get(folder)?.kind)
    .find(Boolean) ?? "readOnly"

const byPath = (mounts: ReadonlyArray<Mount>): Map<string, Mount> => new Map(mounts.map((mount) => [mount.path, mount]))

const isOutOfSight = (kind: Mount["kind"]): boolean => kind === "private" || kind === "hidden"

const argsOf = (mounts: ReadonlyArray<Mount>): ReadonlyArray<string> => [
  ...mounts.flatMap(({ path, kind, source = path }) => {
    if (isOutOfSight(kind)) return ["--tmpfs", path]
    return [kind === "writable" ? "--bind" : "--ro-bind", source, path]
  }),
  // Last, since other mounts may need their places made inside these.
  ...mounts.flatMap(({ path, kind }) => (kind === "hidden" ? ["--remount-ro", path] : [])),
]

const viewMounts = (view: SandboxView): ReadonlyArray<Mount> => {
  const mounts = new Map<string, Mount>()
  const wanted = inOrder([
    ...[...TMP_FOLDERS, "/run", "/dev", "/proc"].map((path): Mount => ({ path, kind: "private" })),
    ...view.hidden.map((hidden) => hiding(hidden, view.stateFolder)),
    ...[...view.roots, ...view.gitFolders, view.cache].map((path): Mount => ({ path, kind: "writable" })),
    ...view.readable.flatMap((path): Array<Mount> => (view.roots.includes(path) ? [] : [{ path, kind: "readOnly" }])),
  ])
  for (const mount of wanted) {
    const above = kindAbove(mounts, mount.path)
    const isNeeded = { private: true, writable: above !== "writable", readOnly: isOutOfSight(above) }
    if (mount.kind === "hidden" || mount.kind === "covered" ? !isOutOfSight(above) : isNeeded[mount.kind])
      mounts.set(mount.path, mount)
  }
  return [...mounts.values()]
}

/**
 * Each command has a user namespace of its own, which keeps it out of other processes and so out of their mounts.
 * Root keeps only its powers over files. For those to reach another user's project, the supervisor maps every user.
 */
const identity = (isRoot: boolean): ReadonlyArray<string> => {
  const kept = ["CAP_DAC_OVERRIDE", "CAP_CHOWN", "CAP_FOWNER"].flatMap((name) => ["--cap-add", name])
  return ["--unshare-user", ...(isRoot ? ["--cap-drop", "ALL", ...kept] : [])]
}

export const sessionArgs = (view: SandboxView, isRoot: boolean): ReadonlyArray<string> => [
  ...(isRoot ? [] : ["--unshare-user"]),
  ..."--unshare-net --unshare-pid --unshare-ipc --die-with-parent --ro-bind / / --dev /dev --proc /proc".split(" "),
  ...argsOf(viewMounts(view).filter(({ path }) => path !== "/dev" && path !== "/proc")),
  "--ro-bind",
  view.stateFolder,
  STATE_MOUNT,
  "--chdir",
  "/",
]

export interface CommandMounts {
  readonly args: ReadonlyArray<string>
  /** Those that a running process could have interfered with, and the inode that each must show. */
  readonly toCheck: ReadonlyArray<readonly [string, number | null]>
}

/** `inodeOf` is asked about the folders that hold an anchored path. */
export const commandArgs = (
  view: SandboxView,
  { writable, readOnly, hidden, anchored }: Confinement,
  isRoot: boolean,
  inodeOf: (path: string) => number | undefined,
): CommandMounts => {
  const outer = byPath(viewMounts(view))
  const isInSight = (path: string): boolean => !isOutOfSight(outer.get(path)?.kind ?? kindAbove(outer, path))
  const isHiddenAlready = ({ path, inode }: Hidden): boolean =>
    outer.has(path) && view.hidden.some((one) => one.path === path && one.inode === inode)
  const areas = outermost([...TMP_FOLDERS, ...view.roots, view.cache])

  const mounts = new Map<string, Mount>()
  const wanted = inOrder([
    ...areas.map((path): Mount => ({ path, kind: "writable" })),
    ...writable.map(({ path, inode }): Mount => ({ path, kind: "writable", inode })),
    ...readOnly
      .filter(({ path }) => isInSight(path))
      .map(({ path, inode }): Mount => ({ path, kind: "readOnly", inode })),
    ...hidden.filter((one) => isInSight(one.path) && !isHiddenAlready(one)).map((one) => hiding(one, STATE_MOUNT)),
  ])
  for (const mount of wanted) {
    const above = kindAbove(mounts, mount.path)
    if (above !== "hidden" && (mount.kind !== "readOnly" || above === "writable")) mounts.set(mount.path, mount)
  }

  // A folder that is mounted on itself cannot be renamed.
  const holders = [...anchored, ...view.roots, ...view.gitFolders, view.cache].filter(isInSight).flatMap(ancestors)
  const pins = [...new Set(holders)].flatMap((path): ReadonlyArray<Mount> => {
    if (mounts.has(path) || outer.has(path) || kindAbove(mounts, path) !== "writable") return []
    if (!isInSight(path)) return [{ path, kind: "writable" }]
    const inode = inodeOf(path)
    return inode === undefined ? [] : [{ path, kind: "writable", inode }]
  })
  const all = inOrder([...mounts.values(), ...pins])
  const writesGit = writable.length > 0
  return {
    args: [
      ...identity(isRoot),
      ..."--ro-bind / / --dev /dev".split(" "),
      ...(writesGit ? ["--unshare-pid"] : ["--proc", "/proc"]),
      ...argsOf([...all, { path: STATE_MOUNT, kind: "hidden" }]),
    ],
    toCheck: all.flatMap(({ path, inode }) =>
      areas.some((area) => isInside(area, path)) ? [[path, inode ?? null]] : [],
    ),
  }
}
