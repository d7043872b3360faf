/** The version of bash. Asking measures 7 ms of the time to a first token, so the answer is kept until the program changes. */
import { Effect, Stream } from "effect"
import { MAX_CONFIG_BYTES } from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"

const versionIn = (text: string): string | undefined => /\d+\.\d+/.exec(text)?.[0]

const versionOf = Effect.fnUntraced(function* (program: string) {
  const disk = yield* Disk
  const path = join((yield* Host).dataDir, "bash-version")
  const stamp = `${JSON.stringify([program, yield* disk.stat(program)])}\n`
  const kept = new TextDecoder().decode(yield* Effect.orElseSucceed(disk.read(path, MAX_CONFIG_BYTES), () => undefined))
  if (kept.startsWith(stamp)) return versionIn(kept.slice(stamp.length))

  const { cwd } = yield* CurrentSession
  const { stdout } = yield* (yield* Processes).spawn({
    command: program,
    args: ["--version"],
    cwd,
    awayFrom: (yield* TurnConfig).folders.roots,
  })
  const version = versionIn(yield* Stream.mkString(Stream.decodeText(stdout)))
  if (version) yield* Effect.ignore(disk.writePrivate(path, stamp + version))
  return version
}, Effect.scoped)

/** As a sentence for the model, which is empty if bash does not say. */
export const shellVersion: Effect.Effect<string, never, CurrentSession | Disk | Host | Processes | TurnConfig> =
  Effect.gen(function* () {
    const { roots } = (yield* TurnConfig).folders
    const version = yield* versionOf(yield* (yield* Processes).find("bash", roots))
    return version ? `The shell is bash ${version}.` : ""
  }).pipe(Effect.orElseSucceed(() => ""))
