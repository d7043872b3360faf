/** The session that the terminal shows, as its commands see it. */
import type { Effect } from "effect"
import type { AgentClient } from "../../../acp/client.ts"
import type { SessionInfo } from "../../../acp/v1/wire.ts"
import type { View } from "../../view/view.ts"
import type { Ui } from "../ui.ts"

/** Where the user goes from a session. */
export type Destination = "quit" | "new" | Pick<SessionInfo, "sessionId" | "cwd">

export interface JoinedSession {
  readonly ui: Ui
  readonly client: AgentClient
  readonly sessionId: string
  readonly cwd: string
  readonly view: () => View
  readonly logIn: Effect.Effect<void>
  /** Does not wait for the turn. Text that could not be delivered goes back into the draft. */
  readonly send: (text: string) => Effect.Effect<void>
  /** As `send`, for a command line that the user typed to run as their own. */
  readonly run: (command: string) => Effect.Effect<void>
  /** Whether a prompt from here is running or queued. */
  readonly isPrompting: () => boolean
  /** A turn is shown as over a moment before its prompt is answered. This waits out that moment, and nothing else. */
  readonly untilAnswered: Effect.Effect<void>
}
