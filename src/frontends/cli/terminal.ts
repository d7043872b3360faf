/** `tandem` and `tandem attach`. */
import { Config, Effect, Logger, type Scope } from "effect"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import type { SessionInfo } from "../../acp/v1/wire.ts"
import { localClient } from "../../layers/local-client.ts"
import { anyOf } from "../../layers/system/emitter.ts"
import type { Processes } from "../../services/processes.ts"
import { type AskForKey, openerFor, runClient } from "../terminal/client.ts"
import { allSessions, pickSession } from "../terminal/picker.ts"
import { openUi, type Ui } from "../terminal/ui.ts"
import type { Invocation } from "./arguments.ts"
import { login, type LoginServices } from "./login.ts"
import { folderOf, openSession } from "./open-session.ts"
import { type CliProgram, EXIT, exitWithin, out, UsageError } from "./process.ts"

/** How long the client has to stop its turn and restore the terminal after a signal. */
const LEAVING_MS = 3000

const needsTerminal = Effect.flatMap(Config.withDefault(Config.String("TERM"), ""), (term) =>
  process.stdin.isTTY && process.stdout.isTTY && term !== "dumb"
    ? Effect.void
    : new UsageError({
        message:
          'This needs an interactive terminal. For a script use tandem -p "PROMPT", and for an editor tandem --acp.',
      }),
)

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

export const terminal = ({ flags }: Invocation): CliProgram<TerminalServices> =>
  Effect.andThen(
    needsTerminal,
    onScreen((ui, askForKey) =>
      runClient(
        ui,
        { cwd: folderOf(flags), isNew: !flags.continue, open: (client) => openSession(client, flags) },
        askForKey,
      ),
    ),
  )

const withPrefix = (sessions: ReadonlyArray<SessionInfo>, prefix: string): Effect.Effect<SessionInfo, UsageError> => {
  const matches = sessions.filter(({ sessionId }) => sessionId.startsWith(prefix))
  const [only] = matches
  if (only && matches.length === 1) return Effect.succeed(only)
  const which = only ? `${matches.length} sessions have` : "No session has"
  return new UsageError({
    message: `${which} an id that starts with ${JSON.stringify(prefix)}. tandem sessions lists them.`,
  })
}

export const attach = ({ flags, words: [prefix] }: Invocation): CliProgram<TerminalServices> =>
  Effect.gen(function* () {
    yield* needsTerminal
    const cwd = flags.cwd === undefined ? undefined : folderOf(flags)
    const sessions = yield* Effect.scoped(Effect.flatMap(localClient({}, {}), (client) => allSessions(client, cwd)))
    const named = prefix ? yield* withPrefix(sessions, prefix) : undefined
    if (sessions.length === 0)
      return yield* Effect.fail({ message: "There is no session yet. Run tandem to start one." })
    return yield* onScreen(
      Effect.fnUntraced(function* (ui, askForKey) {
        const session = named ?? (yield* pickSession(ui, sessions))
        if (session) yield* runClient(ui, openerFor(session), askForKey)
      }),
    )
  })
