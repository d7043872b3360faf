/** Opens a sandbox on a scratch folder and proves it, for `doctor`. */
import { Effect } from "effect"
import { join } from "../../domain/path.ts"
import { randomHex } from "../../domain/random.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { cachesFolder } from "./folders.ts"
import { makeSessionEnclosure } from "./session-enclosure.ts"

export const trySandbox = Effect.gen(function* () {
  const disk = yield* Disk
  const folder = join(cachesFolder((yield* Host).dataDir), "doctor")
  const sessionFolder = join(folder, yield* randomHex(8))
  yield* Effect.addFinalizer(() => Effect.ignore(disk.removeFolder(sessionFolder)))
  const enclose = yield* makeSessionEnclosure({
    admit: () => Effect.succeed("this is a trial"),
    onRefused: () => {},
    whyReserved: () => Effect.succeed("this is a trial"),
    tell: () => Effect.void,
  })
  // A project is in sight of its commands, so it must not hold the file that the proof tries to read.
  const projectRoot = join(folder, "project")
  yield* enclose({ roots: [], projectRoot, gitFolders: [], readable: [], sessionFolder })
}).pipe(Effect.scoped)
