/** A session's one enclosure. It is opened and proven when first needed, and again if it has ended or its roots have changed. */
import { Effect, Exit, Scope, Semaphore } from "effect"
import { isInside } from "../../domain/path.ts"
import type { SandboxView } from "../../domain/sandbox/confinement.ts"
import type { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import { type Enclosure, Sandbox, type SandboxError, type SandboxNetwork } from "../../services/sandbox.ts"
import { prove } from "./proof.ts"
import { viewOf, type ViewOptions } from "./view.ts"

export interface OpenSandbox {
  readonly enclosure: Enclosure
  /** As of now. It may hide more than the enclosure was opened with. */
  readonly view: SandboxView
}

export const makeSessionEnclosure = Effect.fnUntraced(function* (network: SandboxNetwork) {
  const processes = yield* Processes
  const sandbox = yield* Sandbox
  const parent = yield* Effect.scope
  const opening = yield* Semaphore.make(1)
  let current: { readonly shape: string; readonly enclosure: Enclosure; readonly scope: Scope.Closeable } | undefined

  return Effect.fnUntraced(function* (
    options: ViewOptions,
  ): Effect.fn.Return<OpenSandbox, SandboxError, Host | Processes> {
    const view = yield* viewOf(options)
    // A new skill or repository in the project is in sight already, and must not cost the running jobs.
    const isOutsideRoots = (path: string): boolean => !view.roots.some((root) => isInside(root, path))
    const shape = JSON.stringify([view.roots, view.gitFolders.filter(isOutsideRoots)])
    if (current?.shape === shape && current.enclosure.isOpen()) return { enclosure: current.enclosure, view }

    if (current) yield* Scope.close(current.scope, Exit.void)
    current = undefined
    yield* processes.distrust(view.roots)
    const scope = yield* Scope.fork(parent)
    const enclosure = yield* Scope.provide(sandbox.open(view, network), scope).pipe(
      Effect.tap((opened) => Effect.flatMap(processes.environment(view.roots), (env) => prove(opened, view, env))),
      Effect.onError(() => Scope.close(scope, Exit.void)),
    )
    current = { shape, enclosure, scope }
    return { enclosure, view }
  }, opening.withPermit)
})
