import { randomBytes } from "node:crypto"
import { createRequire } from "node:module"
import { homedir } from "node:os"
import { Effect, Layer } from "effect"
import { EDITOR_FILE_TIMEOUT_MS, QUESTION_TIMEOUT_MS } from "../../domain/limits.ts"
import { isAbsolute, join } from "../../domain/path.ts"
import { messageOf } from "../../domain/text.ts"
import { type Environment, Host } from "../../services/host.ts"
import { ToolError } from "../../services/tool-error.ts"

/** Set by the build. */
declare const TANDEM_VERSION: string | undefined

export const VERSION: string = typeof TANDEM_VERSION === "string" ? TANDEM_VERSION : "dev"

export const SECRET_VARIABLES = [
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_AUTH_TOKEN",
  "ANTHROPIC_CUSTOM_HEADERS",
  "TANDEM_TOKEN",
]

/** Where `@vscode/ripgrep` keeps its binary. Importing the package to ask would start Node's ES module loader. */
const ripgrepPath = (): string =>
  createRequire(createRequire(import.meta.url).resolve("@vscode/ripgrep")).resolve(
    `@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`,
  )

export const nodeHost = (env: Environment = process.env): Layer.Layer<Host> =>
  Layer.sync(Host, () => {
    // avante starts the agent with PATH alone.
    const home = env.HOME || homedir()
    const xdg = (folder: string | undefined, fallback: string): string =>
      join(folder && isAbsolute(folder) ? folder : join(home, fallback), "tandem")
    const timeout = Number(env.TANDEM_EDITOR_TIMEOUT_MS) > 0 ? Number(env.TANDEM_EDITOR_TIMEOUT_MS) : undefined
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
      fileTimeoutMs: timeout ?? EDITOR_FILE_TIMEOUT_MS,
      questionTimeoutMs: timeout ?? QUESTION_TIMEOUT_MS,
      ripgrep: Effect.try({
        try: ripgrepPath,
        catch: (error) =>
          new ToolError({ message: `ripgrep is not installed: ${messageOf(error).split("\n", 1).join()}` }),
      }),
      randomHex: (digits) =>
        Effect.sync(() =>
          randomBytes(Math.ceil(digits / 2))
            .toString("hex")
            .slice(0, digits),
        ),
    }
  })
