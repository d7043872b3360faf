/** `tandem` and `tandem attach`. */
import { Config, Effect, Logger, type Scope } from "effect"
import type { AgentClient, ClientError } from "../../../acp/client.ts"
import type { ConnectionServices } from "../../../acp/v1/connection.ts"
import { oneLine } from "../../../domain/text.ts"
import { localClient } from "../../../layers/local-client.ts"
import { anyOf } from "../../../layers/system/emitter.ts"
import type { Processes } from "../../../services/processes.ts"
import { type AskForKey, openerFor, runClient } from "../../terminal/client.ts"
import { allSessions, pickSession } from "../../terminal/picker.ts"
import { openUi, type Ui } from "../../terminal/ui.ts"
import type { Invocation } from "../arguments.ts"
import { earlierSession, folderFor, folderOf, openSession, sessionWithPrefix } from "../open-session.ts"
import { type CliProgram, CommandError, EXIT, exitWithin, out, UsageError } from "../process.ts"
import { login, type LoginServices } from "./login.ts"

/** How long the client has to stop its turn and restore the terminal after a signal. */
const LEAVING_MS = 3000

const needsTerminal = Effect.fnUntraced(function* (prompt: string) {
  const term = yield* Config.withDefault(Config.String("TERM"), "")
  if (process.stdin.isTTY && process.stdout.isTTY && term !== "dumb") return
  const example = JSON.stringify(oneLine(prompt, 60) || "PROMPT")
  return yield* new UsageError({
    message: `This needs an interactive terminal. For a script use tandem -p ${example}, and for an editor tandem --acp.`,
  })
})

/** Asks the agent something before the screen is taken over. */
const withClient = <A, E>(
  ask: (client: AgentClient) => Effect.Effect<A, E>,
): Effect.Effect<A, E | ClientError, ConnectionServices> => Effect.scoped(Effect.flatMap(localClient({}, {}), ask))

type TerminalServices = ConnectionServices | LoginServices | Processes

type UseScreen = (
  ui: Ui,
  askForKey: AskForKey,
) => Effect.Effect<void, { readonly message: string }, TerminalServices | Scope.Scope>

const onScreen = (use: UseScreen): CliProgram<TerminalServices> =>
  Effect.gen(function* () {
    const services = yield* Effect.context<LoginServices>()
    const ui = yield* openUi
    const askForKey = Effect.provideContext(Effect.andThen(out("\n"), login()), services)
    // A log line that went straight to the terminal would land in the middle of what is being redrawn.
    const logger = Logger.layer([Logger.map(Logger.formatLogFmt, (line) => ui.tell("info", line))])
    const using = Effect.scoped(use(ui, askForKey))
    yield* Effect.raceFirst(process.stderr.isTTY ? Effect.provide(using, logger) : using, ui.run)
    return EXIT.ok
  }).pipe(
    Effect.scoped,
    Effect.raceFirst(
      Effect.race(
        anyOf(process, ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]),
        anyOf(process.stdin, ["end", "error"]),
      ).pipe(Effect.andThen(exitWithin(LEAVING_MS, EXIT.interrupted)), Effect.as(EXIT.interrupted)),
    ),
  )

export const terminal = ({ flags, words }: Invocation): CliProgram<TerminalServices> =>
  Effect.gen(function* () {
    const prompt = words.join(" ").trim()
    yield* needsTerminal(prompt)
    const earlier = yield* withClient((client) => earlierSession(client, flags))
    const opener = {
      cwd: folderFor(flags, earlier),
      isNew: earlier === undefined,
      open: (client: AgentClient) => openSession(client, flags, earlier),
    }
    return yield* onScreen((ui, askForKey) => runClient(ui, opener, askForKey, prompt))
  })

export const attach = ({ flags, words: [prefix] }: Invocation): CliProgram<TerminalServices> =>
  Effect.gen(function* () {
    yield* needsTerminal("")
    const cwd = flags.cwd === undefined ? undefined : folderOf(flags)
    const named = prefix ? yield* withClient((client) => sessionWithPrefix(client, prefix, cwd)) : undefined
    const sessions = named ? [named] : yield* withClient((client) => allSessions(client, cwd))
    if (sessions.length === 0)
      return yield* new CommandError({ message: "There is no session yet. Run tandem to start one." })
    return yield* onScreen(
      Effect.fnUntraced(function* (ui, askForKey) {
        const session = named ?? (yield* pickSession(ui, sessions))
        if (session) yield* runClient(ui, openerFor(session), askForKey)
      }),
    )
  })
