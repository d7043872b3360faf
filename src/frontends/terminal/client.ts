/** The terminal client: one session after another, doing what the user asks, until they leave. */
import { Effect, Exit, Queue, Result, Scope } from "effect"
import type { ClientError } from "../../acp/client/client.ts"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import type { SessionInfo } from "../../acp/v1/wire.ts"
import { isInside } from "../../domain/path.ts"
import { Credentials } from "../../services/credentials.ts"
import { Host } from "../../services/host.ts"
import { commandNamed, type Departure, nextMode } from "./commands.ts"
import { drawItem, isOver } from "./items.ts"
import { type Entrance, join, type Joined, type Login } from "./session.ts"
import { drawHeading } from "./status.ts"
import type { Intent, Ui } from "./ui.ts"

interface Failure {
  readonly message: string
}

export const entranceTo = ({ sessionId, cwd }: SessionInfo): Entrance<ClientError> => ({
  cwd,
  open: (client) =>
    Effect.map(client.call("session/load", { sessionId, cwd }), (greeting) => ({ ...greeting, sessionId })),
})

const loginWith = (ui: Ui, askForKey: Effect.Effect<unknown, Failure>): Login => {
  const run = ui
    .aside(askForKey)
    .pipe(Effect.match({ onSuccess: () => {}, onFailure: ({ message }) => ui.tell("error", message) }))
  const entries = [
    { value: true, name: "Log in with an API key" },
    { value: false, name: "Not now" },
  ]
  const offer = Effect.flatMap(ui.pick({ title: "Tandem needs a working Anthropic API key", entries }), (yes) =>
    yes ? run : Effect.void,
  )
  return { run, offer }
}

const obey = (session: Joined, intent: Intent): Effect.Effect<Departure | void, ClientError> => {
  const { ui, client, sessionId, view } = session
  switch (intent._tag) {
    case "Send": {
      const [, name = "", argument = ""] = /^\/(\S+)\s*(.*)$/s.exec(intent.text) ?? []
      const command = commandNamed(name)
      // "/new is a route that I need" only looks like a command.
      return command && (command.input || !argument) ? command.run(session, argument) : session.send(intent.text)
    }
    case "Stop":
      return view().running || session.isPrompting() ? client.cancel(sessionId) : Effect.void
    // Someone who only watches presses Ctrl-C to leave, not to stop another's work.
    case "Interrupt":
      return session.isPrompting() ? client.cancel(sessionId) : Effect.void
    case "NextMode":
      return nextMode(session)
    case "Expand": {
      const item = view().items.findLast((one) => one.kind === "thought" || (one.kind === "call" && isOver(one.call)))
      return Effect.sync(() => item && ui.print((width) => drawItem(item, width, true)))
    }
    case "Quit":
      return Effect.succeed("quit")
  }
}

const untilDeparture = Effect.fnUntraced(function* (session: Joined): Effect.fn.Return<Departure> {
  while (true) {
    const outcome = yield* Effect.result(obey(session, yield* Queue.take(session.ui.intents)))
    if (Result.isFailure(outcome)) session.ui.tell("error", outcome.failure.message)
    else if (outcome.success) return outcome.success
  }
})

/** `askForKey` runs with the terminal in its normal state. */
export const converse = Effect.fnUntraced(function* <E>(
  ui: Ui,
  first: Entrance<E>,
  askForKey: Effect.Effect<unknown, Failure>,
): Effect.fn.Return<void, E | ClientError, ConnectionServices | Scope.Scope> {
  const [{ version, home }, credentials, scope] = [yield* Host, yield* Credentials, yield* Effect.scope]
  const login = loginWith(ui, askForKey)

  /** The session that is on screen is left only once the next one has opened. */
  const enter = Effect.fnUntraced(function* <Error>(entrance: Entrance<Error>, leave: Effect.Effect<void>) {
    const stay = yield* Scope.fork(scope)
    const close = Scope.close(stay, Exit.void)
    const session = yield* Effect.onError(Scope.provide(join(ui, entrance, login), stay), () => close)
    const { cwd } = entrance
    yield* leave
    const folder = home !== "/" && isInside(home, cwd) ? `~${cwd.slice(home.length)}` : cwd
    ui.print((width) => drawHeading(version, folder, width))
    yield* Scope.provide(session.show, stay)
    return { session, cwd, close }
  })

  let current = yield* enter(first, Effect.void)
  // A turn that is already running has its holder's key.
  if (!current.session.view().running && !(yield* Effect.orElseSucceed(credentials.current, () => undefined)))
    yield* login.offer

  while (true) {
    const { session, cwd, close } = current
    const next = yield* untilDeparture(session)
    if (next === "quit") {
      yield* close
      if (session.view().items.length > 0) ui.tell("info", `To come back: tandem attach ${session.sessionId}`)
      return
    }
    const entrance: Entrance<ClientError> =
      next === "new" ? { cwd, open: (client) => client.call("session/new", { cwd }) } : entranceTo(next)
    const entered = yield* Effect.result(enter(entrance, close))
    if (Result.isSuccess(entered)) current = entered.success
    else ui.tell("error", entered.failure.message)
  }
})
