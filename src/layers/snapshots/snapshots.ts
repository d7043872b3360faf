/** Checkpoints from snapshots of the files. The code is loaded at a session's first change, so reading costs nothing. */
import { Effect, Layer, Scope } from "effect"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { once } from "../once.ts"

type Needs = CurrentSession | Disk | Host | Redactor

const make = Effect.gen(function* () {
  const { folder } = yield* CurrentSession
  const services = yield* Effect.context<Needs | Scope.Scope>()
  let loaded: Checkpoints["Service"] | undefined
  const load = yield* once(
    Effect.promise(() => import("./checkpoints.ts")).pipe(
      Effect.flatMap(({ makeCheckpoints }) => Effect.provideContext(makeCheckpoints(folder), services)),
      Effect.map((made) => (loaded = made)),
    ),
  )
  return Checkpoints.of({
    beforeChange: (roots) => Effect.flatMap(load, (it) => it.beforeChange(roots)),
    noteWrite: (write) => Effect.flatMap(load, (it) => it.noteWrite(write)),
    finish: Effect.suspend(() => loaded?.finish ?? Effect.undefined),
    contentOf: (version) => Effect.flatMap(load, (it) => it.contentOf(version)),
    holds: (path, version) => Effect.flatMap(load, (it) => it.holds(path, version)),
    put: (change) => Effect.flatMap(load, (it) => it.put(change)),
    removeIfEmpty: (path) => Effect.flatMap(load, (it) => it.removeIfEmpty(path)),
  })
})

export const fileSnapshots: Layer.Layer<Checkpoints, never, Needs> = Layer.effect(Checkpoints, make)
