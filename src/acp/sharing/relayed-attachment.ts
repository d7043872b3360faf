/** An attachment to a session that another process holds. Requests and updates pass through as they are. */
import { Effect, Predicate, type Scope } from "effect"
import type { RpcCodec } from "../../services/rpc-codec.ts"
import type { HeldElsewhere } from "../../services/session-locks.ts"
import { SessionError } from "../../services/session-store.ts"
import { positionIn } from "../v1/meta.ts"
import type { Position } from "../v1/wire.ts"
import type { Attachment, Opening } from "./attachment.ts"
import { linkToHolder, type RelayError } from "./holder-link.ts"

/** `onPosition` is told how far the client has got even if this fails, since a replay may be cut halfway. */
export const relayedAttachment = Effect.fnUntraced(function* (
  held: HeldElsewhere,
  { client, sessionId, setup, start, reopen }: Opening,
  onPosition: (position: Position) => void,
): Effect.fn.Return<Attachment, RelayError, RpcCodec | Scope.Scope> {
  const after = typeof start === "string" ? undefined : start
  let position = after
  const link = yield* linkToHolder(held, sessionId, client, (update) => {
    position = positionIn(update) ?? position
    if (position) onPosition(position)
  })
  // The holder keeps its own servers and folders. This client's are used if it takes over.
  const systemPrompt = setup.systemPrompt && {
    mode: setup.systemPrompt.mode,
    content: [{ type: "text", text: setup.systemPrompt.text }],
  }
  const params = { sessionId, cwd: setup.cwd, systemPrompt, _meta: { tandem: { after } } }
  const greeting = yield* link.request(reopen ? "session/load" : "session/resume", params)
  position ??= positionIn(greeting)
  const holderLost = new SessionError({
    reason: "holder_lost",
    sessionId,
    message: `The process that held this session (${held.holder}) ended before it answered. The request was not sent again.`,
  })
  return {
    sessionId,
    greeting: Predicate.isObject(greeting) ? greeting : {},
    request: (call) =>
      Effect.map(
        link.forward(call),
        Effect.catchTag("ConnectionLost", () => Effect.fail(holderLost)),
      ),
    cancel: link.cancel,
    lost: link.closed,
    position: () => position ?? [0, 0],
  }
})
