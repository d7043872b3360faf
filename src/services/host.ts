import { Context } from "effect"

export type Environment = Readonly<Record<string, string | undefined>>

/** The machine and the user that the agent runs as. */
export class Host extends Context.Service<
  Host,
  {
    readonly version: string
    readonly platform: string
    readonly utcOffsetMs: () => number
    readonly env: Environment
    /** `env` less Tandem's own token and Anthropic's credentials: what configuration files may see. */
    readonly publicEnv: Environment
    readonly home: string
    readonly configDir: string
    readonly dataDir: string
    /** Where Claude Code keeps the user's own files. */
    readonly claudeDir: string
  }
>()("tandem/Host") {}
