import { Context, Effect, Layer } from "effect"
import type { Platform } from "../../services/platform.ts"
import { SessionLocks } from "../../services/session-locks.ts"
import { SessionStore } from "../../services/session-store.ts"
import { makeFileStore } from "./file-store.ts"
import { makeSocketLocks } from "./socket-locks.ts"
import { tidyingUnprompted } from "./unprompted.ts"

/** Files in the user's data folder, which every other Tandem process on the machine can list and join. */
export const fileStore: Layer.Layer<SessionStore | SessionLocks, never, Platform> = Layer.effectContext(
  Effect.gen(function* () {
    const locks = yield* makeSocketLocks
    const store = yield* makeFileStore(locks.hasLost)
    return Context.add(Context.make(SessionStore, store), SessionLocks, yield* tidyingUnprompted(locks))
  }),
)
