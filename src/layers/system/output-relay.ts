/**
 * Takes over a child's pipes when it is to outlive the agent. With no reader, its next write would kill it, and many
 * watchers quit when their stdin ends. The relay holds both, and ends after the child.
 */
import { closeSync, mkdtempSync, openSync } from "node:fs"
import { tmpdir } from "node:os"
import type { Readable, Writable } from "node:stream"
import { join } from "../../domain/path.ts"
import { childProcess } from "./syscalls.ts"

/** On a full disk the output is dropped. `$1` is the process group that has the stdin, if any. */
const RELAY = `cat || cat > /dev/null
while [ -n "$1" ] && kill -s 0 -- "-$1"; do sleep 1; done`

const ifOpen = <S extends Readable | Writable>(stream: S | null): S | "ignore" =>
  stream && !stream.destroyed ? stream : "ignore"

/**
 * Gives the file that the output goes to, unless the child sends it elsewhere itself. Nothing blanks secrets from that
 * file, so it is private and no part of a session.
 */
export const relayOutput = (
  leader: number,
  stdout: Readable | null,
  stdin: Writable | null,
  PATH: string,
): string | undefined => {
  const from = ifOpen(stdout)
  const held = ifOpen(stdin)
  const path = from === "ignore" ? undefined : join(mkdtempSync(join(tmpdir(), "tandem-job-")), "output.txt")
  const file = openSync(path ?? "/dev/null", "a", 0o600)
  try {
    childProcess()
      .spawn("/bin/sh", ["-c", RELAY, "tandem-relay", held === "ignore" ? "" : String(leader)], {
        detached: true,
        cwd: "/",
        env: { PATH },
        stdio: [from, file, "ignore", held],
      })
      .on("error", () => {})
      .unref()
  } finally {
    closeSync(file)
  }
  for (const stream of [stdout, stdin]) stream?.destroy()
  return path
}
