import { Effect, Layer, Scope } from "effect"
import type { Disk } from "../../services/disk.ts"
import type { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import { type Checkpoints, Snapshots } from "../../services/snapshots.ts"
import { once } from "../once.ts"

/** The code behind it is loaded at a session's first change, so a session that only reads pays nothing. */
export const fileSnapshots: Layer.Layer<Snapshots, never, Redactor | Disk | Host> = Layer.effect(
  Snapshots,
  Effect.gen(function* () {
    const services = yield* Effect.context<Redactor | Disk | Host>()
    return {
      open: Effect.fnUntraced(function* (folder) {
        const scope = yield* Effect.scope
        let loaded: Checkpoints | undefined
        const camera = yield* once(
          Effect.promise(() => import("./checkpoints.ts")).pipe(
            Effect.flatMap(({ makeCheckpoints }) =>
              Effect.provideContext(Scope.provide(makeCheckpoints(folder), scope), services),
            ),
            Effect.map((made) => (loaded = made)),
          ),
        )
        return {
          beforeChange: (roots) => Effect.flatMap(camera, (it) => it.beforeChange(roots)),
          noteWrite: (write) => Effect.flatMap(camera, (it) => it.noteWrite(write)),
          finish: Effect.suspend(() => loaded?.finish ?? Effect.undefined),
          contentOf: (version) => Effect.flatMap(camera, (it) => it.contentOf(version)),
          holds: (path, version) => Effect.flatMap(camera, (it) => it.holds(path, version)),
          put: (change) => Effect.flatMap(camera, (it) => it.put(change)),
          removeIfEmpty: (path) => Effect.flatMap(camera, (it) => it.removeIfEmpty(path)),
        }
      }),
    }
  }),
)
