/** What a client can do, from its `clientCapabilities`. A capability of an unexpected shape means "no". */
import { Option, Schema } from "effect"
import { lenient } from "../../domain/optional-fields.ts"

export interface Abilities {
  readonly readFiles: boolean
  readonly writeFiles: boolean
  readonly terminals: boolean
  /** Zed's display-only terminal. */
  readonly terminalOutput: boolean
  readonly notices: boolean
  readonly compactions: boolean
  /** It shows a subagent as a session of its own. */
  readonly subagents: boolean
  readonly forms: boolean
  /** It can ask the user to open a web page. */
  readonly links: boolean
  /** It wants the start and the end of every turn marked. */
  readonly followsTurns: boolean
  /** It draws only what it is sent, so it wants its own prompts and errors as updates too. Tandem's front ends do. */
  readonly echoes: boolean
  /** For a login it starts the agent again in a terminal, with the arguments that we give. */
  readonly loginByArguments: boolean
  /** For a login it runs a whole command line that we give. */
  readonly loginByCommand: boolean
}

/** `true`, or an object of details. Lua sends an empty object as `[]`. */
const Offered = lenient(Schema.Union([Schema.Literal(true), Schema.ObjectKeyword]))

const Capabilities = Schema.Struct({
  fs: lenient(Schema.Struct({ readTextFile: Offered, writeTextFile: Offered })),
  terminal: Offered,
  session: lenient(Schema.Struct({ notices: Offered, compaction: Offered })),
  subagents: Offered,
  elicitation: lenient(Schema.Struct({ form: Offered, url: Offered })),
  auth: lenient(Schema.Struct({ terminal: Schema.Literal(true) })),
  _meta: lenient(
    Schema.Struct({
      terminal_output: Offered,
      "terminal-auth": Offered,
      tandem: lenient(Schema.Struct({ turns: Offered, echo: Offered })),
    }),
  ),
})

/** A half-duplex client cannot be sent a request, so it has none of the abilities that need one. */
export const abilitiesIn = (capabilities: unknown, halfDuplex: boolean): Abilities => {
  const offered = Option.getOrUndefined(Schema.decodeUnknownOption(Capabilities)(capabilities))
  const callable = halfDuplex ? undefined : offered
  return {
    readFiles: Boolean(callable?.fs?.readTextFile),
    writeFiles: Boolean(callable?.fs?.writeTextFile),
    terminals: Boolean(callable?.terminal),
    forms: Boolean(callable?.elicitation?.form),
    links: Boolean(callable?.elicitation?.url),
    terminalOutput: Boolean(offered?._meta?.terminal_output),
    notices: Boolean(offered?.session?.notices),
    compactions: Boolean(offered?.session?.compaction),
    // Over HTTP only the updates of the session that a request names are given back.
    subagents: Boolean(callable?.subagents),
    followsTurns: Boolean(offered?._meta?.tandem?.turns),
    echoes: Boolean(offered?._meta?.tandem?.echo),
    loginByArguments: Boolean(offered?.auth?.terminal),
    loginByCommand: Boolean(offered?._meta?.["terminal-auth"]),
  }
}
