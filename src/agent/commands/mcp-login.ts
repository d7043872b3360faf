/** `/mcp login`: a sign-in that a front end's user makes in a browser, while the turn waits. A cancel gives it up. */
import { Effect, Result } from "effect"
import type { RemoteServerConfig } from "../../domain/mcp/servers.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { Mcp, McpError, type SignIn } from "../../services/mcp.ts"
import { record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { ownCall } from "../turn/own-call.ts"
import { say } from "./command.ts"

const PASTE =
  "Waiting for the browser. If it is on another machine, it ends at a page that does not load. Paste that page's address here."

/** Asks until it is given the right address, or none. */
const takePasted = Effect.fnUntraced(function* (
  fill: NonNullable<FrontEnd["fill"]>,
  callId: string,
  { paste }: SignIn,
) {
  let complaint = ""
  while (true) {
    const address = yield* fill({ callId, question: complaint + PASTE, options: [] })
    if (!address) return
    const pasted = yield* Effect.result(paste(address))
    if (Result.isSuccess(pasted)) return
    complaint = `${pasted.failure.message} `
  }
})

/** Fails if the user declines, and otherwise never ends. */
const guide = Effect.fnUntraced(function* (name: string, callId: string, signIn: SignIn) {
  const { openLink, fill } = (yield* TurnConfig).prompter
  const message = `Sign in to the MCP server "${name}".`
  const answer = openLink && (yield* openLink({ callId, id: callId, message, url: signIn.url }))
  if (answer && answer.action !== "accept") return yield* new McpError({ message: "The sign-in was declined." })
  if (!answer) yield* say(`To sign in, open <${signIn.url}>\n\n`)
  // An editor that opens the page may still be on another machine than the agent.
  if (fill) yield* takePasted(fill, callId, signIn)
  return yield* Effect.never
})

/** Says where the tokens went. */
export const signInFromFrontEnd = Effect.fnUntraced(function* (server: RemoteServerConfig) {
  const { prompter } = yield* TurnConfig
  const signIn = yield* (yield* Mcp).signIn(server)
  const started = yield* ownCall({ name: "login", title: `Sign in to ${server.name}`, kind: "other", input: {} })
  const { id } = started
  yield* record(started, { _tag: "CallRunning", id })
  return yield* Effect.raceFirst(signIn.finish, guide(server.name, id, signIn)).pipe(
    Effect.ensuring(prompter.closeLink?.(id) ?? Effect.void),
    Effect.onInterrupt(() => Effect.ignore(record({ _tag: "CallEnded", id, failed: true, text: "Given up." }))),
    Effect.tapError(({ message }) => record({ _tag: "CallEnded", id, failed: true, text: message })),
    Effect.tap(() => record({ _tag: "CallEnded", id, failed: false, text: "Signed in." })),
  )
}, Effect.scoped)
