/**
 * A session's sandbox on macOS. It has no loopback of its own, so a command can listen, but can connect only to the
 * proxy: Seatbelt cannot tell the session's servers from the machine's.
 */
import * as fs from "node:fs"
import { createServer } from "node:net"
import { tmpdir } from "node:os"
import { Effect } from "effect"
import { join } from "../../domain/path.ts"
import { Processes } from "../../services/processes.ts"
import type { Enclosure, OpenEnclosure } from "../../services/sandbox.ts"
import { listen } from "../system/listen.ts"
import { attempt, toSandboxError } from "./attempt.ts"
import { serveProxy } from "./proxy.ts"
import { seatbeltProfile } from "./seatbelt-profile.ts"

export const open: OpenEnclosure = Effect.fnUntraced(function* (view, network) {
  const processes = yield* Processes
  const command = yield* Effect.mapError(processes.find("sandbox-exec", view.roots), toSandboxError)
  const tmpFolder = yield* Effect.acquireRelease(
    attempt(() => fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "tandem-")))),
    (folder) => Effect.ignore(attempt(() => fs.rmSync(folder, { recursive: true, force: true }))),
  )
  const listener = yield* Effect.mapError(listen(createServer(), 0), toSandboxError)
  // Any program on the machine can reach this listener, so a caller must name itself.
  const proxyPort = yield* serveProxy(listener, {
    ...network,
    admit: (destination) =>
      destination.caller
        ? network.admit(destination)
        : Effect.succeed("the program did not pass on the proxy's user name"),
  })

  const spawn: Enclosure["spawn"] = ({ line, cwd, env, confinement, takesInput }) => {
    const profile = seatbeltProfile(view, confinement, { tmpFolder, proxyPort })
    const args = ["-p", profile, "bash", "--norc", "-c", line]
    return Effect.mapError(
      processes.spawn({ command, args, cwd, env, stdin: takesInput ? "open" : undefined }),
      toSandboxError,
    )
  }
  return { proxyPort, tmpFolder, isOpen: () => true, spawn }
})
