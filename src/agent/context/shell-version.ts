/** The version of bash. Asking measures 7 ms of the time to a first token, so the answer is kept until the program changes. */
import { Effect, Stream } from "effect"
import { join } from "../../domain/path.ts"
import { Disk, textOrEmpty } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"

const versionIn = (text: string): string | undefined => /\d+\.\d+/.exec(text)?.[0]

const versionOf = Effect.fnUntraced(function* (program: string, roots: ReadonlyArray<string>) {
  const disk = yield* Disk
  const path = join((yield* Host).dataDir, "bash-version")
  const stamp = `${JSON.stringify([program, yield* disk.stat(program)])}\n`
  const kept = yield* textOrEmpty(disk, path)
  if (kept.startsWith(stamp)) return versionIn(kept.slice(stamp.length))

  const { cwd } = yield* CurrentSession
  const { stdout } = yield* (yield* Processes).spawn({
    command: program,
    args: ["--version"],
    cwd,
    awayFrom: roots,
  })
  const version = versionIn(yield* Stream.mkString(Stream.decodeText(stdout)))
  if (version) yield* Effect.ignore(disk.writePrivate(path, stamp + version))
  return version
}, Effect.scoped)

/** As a sentence for the model, which is empty if bash does not say. */
export const shellVersion: Effect.Effect<string, never, CurrentSession | Disk | Host | Processes | TurnConfig> =
  Effect.gen(function* () {
    const { roots } = (yield* TurnConfig).folders
    const version = yield* versionOf(yield* (yield* Processes).find("bash", roots), roots)
    return version ? `The shell is bash ${version}.` : ""
  }).pipe(Effect.orElseSucceed(() => ""))
