/** Opens a web page in the user's browser, where there is one. The browser outlives the command, and gets no key. */
import { spawn } from "node:child_process"
import { Effect } from "effect"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"

export const openInBrowser = Effect.fnUntraced(
  function* (url: string, cwd: string) {
    const { env, platform } = yield* Host
    const processes = yield* Processes
    const onDesktop = env.DISPLAY || env.WAYLAND_DISPLAY ? "xdg-open" : undefined
    const name = env.BROWSER || (platform === "darwin" ? "open" : onDesktop)
    if (name === undefined) return
    const command = name.startsWith("/") ? name : yield* processes.find(name, [cwd])
    spawn(command, [url], { cwd: "/", env: yield* processes.environment(), detached: true, stdio: "ignore" })
      .on("error", () => {})
      .unref()
  },
  (opening) => Effect.ignore(opening),
)
