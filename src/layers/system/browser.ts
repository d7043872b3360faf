/** The user's browser, where there is one. It outlives Tandem, gets no key, and is not taken from the project's folder. */
import { Effect } from "effect"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import { childProcess } from "./syscalls.ts"

/** Says whether the browser could be started. */
export type OpenPage = (url: string) => Effect.Effect<boolean>

export const browserFor = Effect.fnUntraced(function* (
  cwd: string,
): Effect.fn.Return<OpenPage | undefined, never, Host | Processes> {
  const { env, platform } = yield* Host
  const processes = yield* Processes
  const onDesktop = env.DISPLAY || env.WAYLAND_DISPLAY ? "xdg-open" : undefined
  const name = env.BROWSER || (platform === "macOS" ? "open" : onDesktop)
  if (name === undefined) return undefined
  return Effect.fnUntraced(function* (url) {
    const command = name.startsWith("/") ? name : yield* Effect.orElseSucceed(processes.find(name, [cwd]), () => "")
    const options = { cwd: "/", env: yield* processes.environment(), detached: true, stdio: "ignore" } as const
    if (command === "") return false
    return yield* Effect.callback<boolean>((resume) =>
      childProcess()
        .spawn(command, [url], options)
        .on("error", () => resume(Effect.succeed(false)))
        .on("spawn", () => resume(Effect.succeed(true)))
        .unref(),
    )
  })
})
