import { homedir } from "node:os"
import { Layer } from "effect"
import { absolute, isAbsolute, join } from "../../domain/path.ts"
import { type Environment, Host } from "../../services/host.ts"

/** Set by the build. */
declare const TANDEM_VERSION: string | undefined

export const VERSION: string = typeof TANDEM_VERSION === "string" ? TANDEM_VERSION : "dev"

export const SECRET_VARIABLES = [
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_AUTH_TOKEN",
  "ANTHROPIC_CUSTOM_HEADERS",
  "TANDEM_TOKEN",
]

export const nodeHost = (env: Environment = process.env): Layer.Layer<Host> =>
  Layer.sync(Host, () => {
    // avante starts the agent with PATH alone.
    const home = env.HOME || homedir()
    const xdg = (folder: string | undefined, fallback: string): string =>
      join(folder && isAbsolute(folder) ? folder : join(home, fallback), "tandem")
    return {
      version: VERSION,
      platform: process.platform === "darwin" ? "macOS" : process.platform,
      utcOffsetMs: () => -60_000 * new Date().getTimezoneOffset(),
      env,
      publicEnv: {
        ...Object.fromEntries(Object.entries(env).filter(([name]) => !SECRET_VARIABLES.includes(name))),
        HOME: home,
      },
      home,
      configDir: xdg(env.XDG_CONFIG_HOME, ".config"),
      dataDir: xdg(env.XDG_DATA_HOME, ".local/share"),
      claudeDir: absolute(env.CLAUDE_CONFIG_DIR || ".claude", home, home),
    }
  })
