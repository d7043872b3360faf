/** Names what the sandbox refused a command. The kernel tells only the command, so this goes by what that printed. */
import { basename } from "../path.ts"

const WAY_OUT = "If that is needed, call bash again with unsandboxed and a reason."

const SIGNS: ReadonlyArray<readonly [RegExp, string]> = [
  [
    /could not (lock|write) config/i,
    "The sandbox keeps git's settings read-only, so a change to them, such as a branch's upstream, was not saved.",
  ],
  [
    /^(?!.*could not (lock|write) config).*(read-only file system|\bEROFS\b|device or resource busy|\bEBUSY\b)/im,
    "The sandbox refused a write. Only the project and /tmp can be written, less .git and the files that run later.",
  ],
  [
    /network is unreachable|\bENETUNREACH\b|\bEAI_AGAIN\b|failure in name resolution|could not resolve host/i,
    "The sandbox has no network but the proxy in HTTPS_PROXY, which this program did not use.",
  ],
  [
    /ECONNREFUSED (127\.|::1)|connect to (localhost|127\.)|(localhost|127\.0\.0\.1).{0,40}connection refused|docker\.sock/i,
    "In the sandbox, only the servers that this session started are in reach, and none of the machine's.",
  ],
]

const isDenied = (output: string, path: string): boolean =>
  output.includes(basename(path)) &&
  output
    .split("\n")
    .some(
      (line) =>
        line.includes(basename(path)) && /permission denied|EACCES|not permitted|no such file|ENOENT/i.test(line),
    )

/** `hidden` are the paths that it could not read. */
export const refusalsIn = (output: string, hidden: ReadonlyArray<string>): ReadonlyArray<string> => {
  const unread = hidden.filter((path) => isDenied(output, path)).slice(0, 3)
  const found = [
    ...SIGNS.flatMap(([sign, meaning]) => (sign.test(output) ? [meaning] : [])),
    ...(unread.length > 0 ? [`The sandbox hides ${unread.join(", ")}.`] : []),
  ]
  return found.length > 0 ? [`${found.join(" ")} ${WAY_OUT}`] : []
}
