/** Keeps a client's list of slash commands current. */
import { Effect, type Scope } from "effect"
import type { Session } from "../../../services/sessions.ts"
import type { Client } from "../handshake.ts"
import type { SessionNotification } from "../wire.ts"

/** Zed drops an update that comes right behind the response to `session/new`. */
const FIRST_DELAY_MS = 50

export interface CommandList {
  /** Zed may have missed the first announcement even so, so the first prompt repeats it. */
  readonly beforePrompt: Effect.Effect<void>
  readonly ifChanged: Effect.Effect<void>
}

export const announceCommands = Effect.fnUntraced(function* (
  session: Session,
  { peer, halfDuplex }: Client,
): Effect.fn.Return<CommandList, never, Scope.Scope> {
  let announced = ""
  let hasPrompted = false
  const ifChanged = Effect.flatMap(session.commands, (commands) => {
    const availableCommands = commands.map(({ name, description, hint }) => ({
      name,
      description,
      input: hint === undefined ? undefined : { hint },
    }))
    const listed = JSON.stringify(availableCommands)
    if (listed === announced) return Effect.void
    announced = listed
    const notification: SessionNotification = {
      sessionId: session.id,
      update: { sessionUpdate: "available_commands_update", availableCommands },
    }
    return peer.notify("session/update", [notification])
  })
  // A server's prompts are commands too, and come later.
  if (!halfDuplex)
    yield* Effect.forkScoped(Effect.all([Effect.sleep(FIRST_DELAY_MS), ifChanged, session.serversStarted, ifChanged]))
  return {
    ifChanged,
    beforePrompt: Effect.suspend(() => {
      if (hasPrompted) return Effect.void
      hasPrompted = true
      announced = ""
      return ifChanged
    }),
  }
})
