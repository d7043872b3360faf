/** A confinement in Seatbelt's language, in which the last rule that matches wins. */
import { ancestors } from "../../domain/path.ts"
import type { Confinement, SandboxView } from "../../domain/sandbox/confinement.ts"

/** What ordinary programs ask of the system. The keychain, the pasteboard and launching applications are not among it. */
const SERVICES = [
  "com.apple.system.opendirectoryd.libinfo",
  "com.apple.system.opendirectoryd.membership",
  "com.apple.system.notification_center",
  "com.apple.system.logger",
  "com.apple.logd",
  "com.apple.bsd.dirhelper",
  "com.apple.FSEvents",
  "com.apple.trustd.agent",
]

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`

const rule = (head: string, filter: string, paths: ReadonlyArray<string>): ReadonlyArray<string> =>
  paths.map((path) => `(${head} (${filter} ${quoted(path)}))`)

export const seatbeltProfile = (
  view: SandboxView,
  confinement: Confinement,
  { tmpFolder, proxyPort }: { readonly tmpFolder: string; readonly proxyPort: number },
): string => {
  // Seatbelt cannot show one file in place of another. Settings with tokens are hidden, but git needs its list of excludes.
  const hidden = [...view.hidden, ...confinement.hidden].filter(({ substitute }) => !substitute?.startsWith("exclude"))
  const areas = [...view.roots, view.cache, tmpFolder, ...confinement.writable.map(({ path }) => path)]
  // A rule for a path must come after those for the folders above it, and of two for one path the stricter comes last.
  const byPath = [
    ...view.readable.map((path) => [path, "allow file-read*"] as const),
    ...areas.map((path) => [path, "allow file-read* file-write*"] as const),
    ...confinement.readOnly.map(({ path }) => [path, "deny file-write*"] as const),
    ...hidden.map(({ path }) => [path, "deny file-read-data file-read-xattr file-write* file-link"] as const),
  ].toSorted(([a], [b]) => a.length - b.length)
  const holders = new Set([...confinement.anchored, ...view.roots].flatMap(ancestors))
  return [
    "(version 1)",
    "(deny default)",
    "(allow process-exec process-fork sysctl-read file-read* ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)",
    "(allow signal process-info* (target same-sandbox))",
    ...rule("allow mach-lookup", "global-name", SERVICES),
    '(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|ptmx|dtracehelper|fd/[0-9]+)$"))',
    ...byPath.flatMap(([path, head]) => rule(head, "subpath", [path])),
    ...rule("deny file-write-unlink", "literal", [...holders]),
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    `(allow network-outbound (remote ip "localhost:${proxyPort}"))`,
    "(allow system-socket (socket-domain AF_UNIX))",
    ...rule("allow network-bind network-outbound", "subpath", [tmpFolder]),
  ].join("\n")
}
