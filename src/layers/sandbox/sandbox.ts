/** `Sandbox` over bubblewrap, and over macOS's Seatbelt. Either is loaded only when a session first needs it. */
import { Effect, Layer, Scope } from "effect"
import type { Host } from "../../services/host.ts"
import type { Processes } from "../../services/processes.ts"
import { type OpenEnclosure, Sandbox } from "../../services/sandbox.ts"

const lazily = (
  load: () => Promise<{ readonly open: OpenEnclosure }>,
  remedy: string,
): Layer.Layer<Sandbox, never, Host | Processes> =>
  Layer.effect(
    Sandbox,
    Effect.map(Effect.context<Host | Processes>(), (services) => ({
      remedy,
      open: Effect.fnUntraced(function* (view, network) {
        const { open } = yield* Effect.promise(load)
        return yield* Effect.provideContext(Scope.provide(open(view, network), yield* Effect.scope), services)
      }),
    })),
  )

const bubblewrapSandbox = lazily(
  () => import("./bubblewrap.ts"),
  "Install bubblewrap. Ubuntu 24.04 and later also need an AppArmor profile for it, and a container must allow user namespaces and mounting /proc.",
)

const seatbeltSandbox = lazily(
  () => import("./seatbelt.ts"),
  "It needs /usr/bin/sandbox-exec, and does not work from inside another sandbox.",
)

export const systemSandbox: Layer.Layer<Sandbox, never, Host | Processes> =
  process.platform === "darwin" ? seatbeltSandbox : bubblewrapSandbox
