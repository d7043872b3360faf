import { Effect } from "effect"
import { absolute } from "../../domain/path.ts"
import { Host } from "../../services/host.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import type { Place } from "../../services/tool-runner.ts"

/** Where the session's calls work, and so what their paths mean. */
export const currentPlace: Effect.Effect<Place, never, CurrentSession | Host> = Effect.gen(function* () {
  const { cwd } = yield* CurrentSession
  const { home } = yield* Host
  return { cwd, resolve: (path: string) => absolute(path, cwd, home) }
})
