/** Offers `auto` once, as an answer to the first question about a command, and remembers whether it was taken. */
import { Effect } from "effect"
import type { PermissionRequest } from "../../../acp/v1/wire.ts"
import { join } from "../../../domain/path.ts"
import { Disk, readText } from "../../../services/disk.ts"
import { Flags } from "../../../services/flags.ts"
import { Host } from "../../../services/host.ts"
import { Settings } from "../../../services/settings.ts"

export const AUTO_OPTION: PermissionRequest["options"][number] = {
  optionId: "tandem_auto",
  name: "Allow, and from now on use auto mode: commands run in a sandbox, with no questions",
  kind: "allow_always",
}

export interface AutoOffer {
  /** Whether a new session in this folder starts in `auto`. A flag or a setting comes first. */
  readonly isTaken: (cwd: string) => Effect.Effect<boolean>
  readonly isOpen: (cwd: string) => Effect.Effect<boolean>
  readonly remember: (isTaken: boolean) => Effect.Effect<void>
}

export const makeAutoOffer: Effect.Effect<AutoOffer, never, Disk | Host | Settings> = Effect.gen(function* () {
  const disk = yield* Disk
  const flags = yield* Flags
  const settings = yield* Settings
  const path = join((yield* Host).dataDir, "terminal-mode")

  /** Undefined where something else has chosen the mode. */
  const stored = (cwd: string): Effect.Effect<string | undefined> =>
    Effect.gen(function* () {
      const { mode, project, claude } = yield* settings.load(cwd)
      const isChosen = flags.yes || flags.mode || mode || project?.mode || claude?.mode
      return isChosen ? undefined : (yield* readText(disk, path)).trim()
    }).pipe(Effect.orElseSucceed(() => undefined))

  return {
    isTaken: (cwd) => Effect.map(stored(cwd), (mode) => mode === "auto"),
    isOpen: (cwd) => Effect.map(stored(cwd), (mode) => mode === ""),
    remember: (isTaken) => Effect.ignore(disk.writePrivate(path, isTaken ? "auto\n" : "default\n")),
  }
})
