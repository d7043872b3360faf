import { Effect, Layer, Scope } from "effect"
import { Disk } from "../services/disk.ts"
import { Host } from "../services/host.ts"
import { type Camera, Snapshots } from "../services/snapshots.ts"
import { once } from "./once.ts"

/** The code behind it is loaded at a session's first change, so a session that only reads pays nothing. */
export const fileSnapshots: Layer.Layer<Snapshots, never, Disk | Host> = Layer.effect(
  Snapshots,
  Effect.gen(function* () {
    const [disk, host] = [yield* Disk, yield* Host]
    return {
      open: Effect.fnUntraced(function* (folder) {
        const scope = yield* Effect.scope
        let loaded: Camera | undefined
        const camera = yield* once(
          Effect.promise(() => import("./snapshot-camera.ts")).pipe(
            Effect.flatMap(({ makeCamera }) => Scope.provide(makeCamera(folder, disk, host), scope)),
            Effect.map((made) => (loaded = made)),
          ),
        )
        return {
          beforeChange: (roots) => Effect.flatMap(camera, (it) => it.beforeChange(roots)),
          noteWrite: (write) => Effect.flatMap(camera, (it) => it.noteWrite(write)),
          finish: Effect.suspend(() => loaded?.finish ?? Effect.undefined),
          contentOf: (version) => Effect.flatMap(camera, (it) => it.contentOf(version)),
          holds: (path, version) => Effect.flatMap(camera, (it) => it.holds(path, version)),
          put: (path, version) => Effect.flatMap(camera, (it) => it.put(path, version)),
          removeIfEmpty: (path) => Effect.flatMap(camera, (it) => it.removeIfEmpty(path)),
        }
      }),
    }
  }),
)
