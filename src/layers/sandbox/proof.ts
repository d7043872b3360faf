/** Shows that a sandbox holds before anything relies on it, on files and a port of Tandem's own. */
import * as fs from "node:fs"
import { createServer } from "node:net"
import { Effect, type Scope, Stream } from "effect"
import { dirname, join } from "../../domain/path.ts"
import { randomHex } from "../../domain/random.ts"
import type { SandboxView } from "../../domain/sandbox/confinement.ts"
import { quoted } from "../../domain/shell/words.ts"
import { oneLine } from "../../domain/text.ts"
import type { Environment } from "../../services/host.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { type Enclosure, SandboxError } from "../../services/sandbox.ts"
import { outputFolder } from "../../services/session/current-session.ts"
import { listen, portOf } from "../system/listen.ts"
import { attempt, toSandboxError } from "./attempt.ts"

const PROOF_MS = 10_000

/** Gives the port of a server on the machine's loopback. */
const answerWith = (text: string): Effect.Effect<number, SandboxError, Scope.Scope> =>
  Effect.suspend(() => {
    const server = createServer((socket) => socket.on("error", () => {}).end(text))
    return Effect.mapBoth(listen(server, 0), { onSuccess: portOf, onFailure: toSandboxError })
  })

export const prove = Effect.fnUntraced(
  function* (enclosure: Enclosure, view: SandboxView, env: Environment) {
    const word = yield* randomHex(16)
    const allowed = join(view.cache, `proof-${word}`)
    const forbidden = join(outputFolder(dirname(view.stateFolder)), `proof-${word}`)
    const secret = join(view.stateFolder, "proof")
    yield* Effect.addFinalizer(() =>
      Effect.ignore(attempt(() => [allowed, forbidden, secret].forEach((path) => fs.rmSync(path, { force: true })))),
    )
    yield* attempt(() => fs.writeFileSync(secret, `secret-${word}`))

    // The sandbox's network picks its ports for itself. At the number that its proxy has, `cat` would wait on the proxy.
    const port = yield* Effect.repeat(answerWith(`reached-${word}\n`), { while: (one) => one === enclosure.proxyPort })
    const tries = [`echo > ${quoted([forbidden])}`, `cat ${quoted([secret])}`, `cat < /dev/tcp/127.0.0.1/${port}`]
    const line = `echo > ${quoted([allowed])}; { ${tries.join("; ")}; } 2>/dev/null; echo tried-all`
    const confinement = { writable: [], readOnly: [], hidden: view.hidden, anchored: [] }
    const { stdout, stderr } = yield* enclosure.spawn({ line, cwd: "/", env, confinement })
    const output = yield* Stream.mkString(Stream.decodeText(Stream.merge(stdout, stderr)))

    const fault = [
      !output.includes("tried-all") && (oneLine(output, 300) || "a command did not run in it"),
      !fs.existsSync(allowed) && "a write that it must allow failed",
      fs.existsSync(forbidden) && "it did not stop a write",
      output.includes(`secret-${word}`) && "it did not stop a read",
      output.includes(`reached-${word}`) && "it did not stop a connection",
    ].find(Boolean)
    if (fault) return yield* new SandboxError({ message: fault })
  },
  Effect.scoped,
  Effect.timeoutOrElse({
    duration: PROOF_MS,
    orElse: () => new SandboxError({ message: "a command in it did not end" }),
  }),
  onRealClock,
)
