import { Effect, Layer } from "effect"
import { Disk } from "../../services/disk.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { FileWrites } from "../../services/session/file-writes.ts"
import { Restorer } from "../../services/session/restorer.ts"

type Needs = CurrentSession | Disk | FileWrites

/** The code behind it is loaded at the first `/undo`. */
export const fileRestorer: Layer.Layer<Restorer, never, Needs> = Layer.effect(
  Restorer,
  Effect.map(Effect.context<Needs>(), (services) => ({
    begin: (name) =>
      Effect.flatMap(
        Effect.promise(() => import("./restoration.ts")),
        ({ makeRestoration }) => Effect.provideContext(makeRestoration(name), services),
      ),
  })),
)
