/** The terminal client: one session after another, doing what the user asks, until they leave. */
import { Effect, Exit, Queue, Result, Scope } from "effect"
import type { ClientError } from "../../acp/client.ts"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import type { SessionInfo } from "../../acp/v1/wire.ts"
import { isInside } from "../../domain/path.ts"
import { Credentials } from "../../services/credentials.ts"
import { Host } from "../../services/host.ts"
import type { Processes } from "../../services/processes.ts"
import type { Settings } from "../../services/settings.ts"
import { drawLatest } from "./drawing/items.ts"
import { drawHeading, optionIn } from "./drawing/status.ts"
import { commandIn, nextMode } from "./session/commands.ts"
import type { Destination, JoinedSession } from "./session/joined-session.ts"
import { rewind } from "./session/rewind.ts"
import { joinSession, type Login, type SessionOpener } from "./session/session.ts"
import type { Intent, Ui } from "./ui.ts"

/** Asks the user for a key and stores it. It needs the terminal in its normal state. */
export type AskForKey = Effect.Effect<unknown, { readonly message: string }>

export const openerFor = ({ sessionId, cwd }: Pick<SessionInfo, "sessionId" | "cwd">): SessionOpener<ClientError> => ({
  cwd,
  open: (client) =>
    Effect.map(client.call("session/load", { sessionId, cwd }), (greeting) => ({ ...greeting, sessionId })),
})

const loginWith = (ui: Ui, askForKey: AskForKey): Login => {
  const run = ui
    .lend(askForKey)
    .pipe(Effect.match({ onSuccess: () => {}, onFailure: ({ message }) => ui.tell("error", message) }))
  const entries = [
    { value: true, name: "Log in to a provider" },
    { value: false, name: "Not now" },
  ]
  const offer = Effect.flatMap(
    ui.pick({ title: "Tandem needs a working API key, or a local server", entries }),
    (yes) => (yes ? run : Effect.void),
  )
  return { run, offer }
}

const handleIntent = (session: JoinedSession, intent: Intent): Effect.Effect<Destination | void, ClientError> => {
  const { ui, client, sessionId, view } = session
  switch (intent._tag) {
    case "Send": {
      const { text, isShell } = intent.draft
      return isShell ? session.run(text.slice(1)) : (commandIn(text)?.(session) ?? session.send(text))
    }
    case "Open":
      return Effect.succeed(intent)
    case "Rewind":
      return rewind(session)
    case "Stop":
      return view().running || session.isPrompting() ? client.cancel(sessionId) : Effect.void
    // Someone who only watches presses Ctrl-C to leave, not to stop another's work.
    case "Interrupt":
      return session.isPrompting() ? client.cancel(sessionId) : Effect.void
    case "NextMode":
      return nextMode(session)
    case "Expand":
      return Effect.sync(() => ui.print((width) => drawLatest(view(), width)))
    case "Quit":
      return Effect.succeed("quit")
  }
}

/** Does what the user asks until they leave the session. */
const handleIntents = Effect.fnUntraced(function* (session: JoinedSession): Effect.fn.Return<Destination> {
  while (true) {
    const outcome = yield* Effect.result(handleIntent(session, yield* Queue.take(session.ui.intents)))
    if (Result.isFailure(outcome)) session.ui.tell("error", outcome.failure.message)
    else if (outcome.success) return outcome.success
  }
})

export const runClient = Effect.fnUntraced(function* <E>(
  ui: Ui,
  first: SessionOpener<E>,
  askForKey: AskForKey,
  firstPrompt: string = "",
): Effect.fn.Return<void, E | ClientError, ConnectionServices | Processes | Scope.Scope | Settings> {
  const { version, home } = yield* Host
  const credentials = yield* Credentials
  const scope = yield* Effect.scope
  const login = loginWith(ui, askForKey)

  /** The session that is on screen is left only once the next one has opened. */
  const enter = Effect.fnUntraced(function* <Error>(opener: SessionOpener<Error>, leave: Effect.Effect<void>) {
    const sessionScope = yield* Scope.fork(scope)
    const close = Scope.close(sessionScope, Exit.void)
    const session = yield* Effect.onError(Scope.provide(joinSession(ui, opener, login), sessionScope), () => close)
    const { cwd } = session
    yield* leave
    const folder = home !== "/" && isInside(home, cwd) ? `~${cwd.slice(home.length)}` : cwd
    ui.print((width) => drawHeading(version, folder, width))
    yield* Scope.provide(session.show, sessionScope)
    return { session, cwd, close }
  })

  let current = yield* enter(first, Effect.void)
  // A turn that is already running uses the key of the process that holds the session, so none is asked for.
  const view = current.session.view()
  if (!view.running && !(yield* credentials.canUse(optionIn(view, "model")?.currentValue ?? ""))) yield* login.offer
  if (firstPrompt) yield* current.session.send(firstPrompt)

  while (true) {
    const { session, cwd, close } = current
    const next = yield* handleIntents(session)
    if (next === "quit") {
      yield* close
      if (session.view().items.length > 0) ui.tell("info", `To come back: tandem attach ${session.sessionId}`)
      return
    }
    const opener: SessionOpener<ClientError> =
      next === "new" ? { cwd, isNew: true, open: (client) => client.call("session/new", { cwd }) } : openerFor(next)
    const entered = yield* Effect.result(enter(opener, close))
    if (Result.isSuccess(entered)) current = entered.success
    else ui.tell("error", entered.failure.message)
  }
})
