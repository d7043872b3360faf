/** The session that the terminal shows, as its commands see it. */
import type { Effect } from "effect"
import type { AgentClient } from "../../acp/client/client.ts"
import type { View } from "../view/view.ts"
import type { Ui } from "./ui.ts"

export interface JoinedSession {
  readonly ui: Ui
  readonly client: AgentClient
  readonly sessionId: string
  readonly view: () => View
  readonly logIn: Effect.Effect<void>
  /** Returns at once. Text that could not be delivered goes back into the draft. */
  readonly send: (text: string) => Effect.Effect<void>
  /** Whether a prompt from here is running or queued. */
  readonly isPrompting: () => boolean
}
