/**
 * Subagents as child sessions, for a client that shows them. A child is announced before anything names it, also to a
 * client that joins while it runs. What is added here has no position, and does no harm if it is sent again.
 */
import { Schema } from "effect"
import type { EventOf, SessionEvent } from "../../../domain/session/events.ts"
import { INTERRUPTED } from "../../../domain/transcript/transcript.ts"
import type { SessionNotification, SessionUpdate, ToolContent, WorkState } from "../wire.ts"

/** No session's own id has a colon. */
export const childSessionId = (sessionId: string, callId: string): string => `${sessionId}:${callId}`

/** The session itself, or the parent of a child. */
export const rootSessionId = (sessionId: string): string => sessionId.replace(/:.*/s, "")

export const childStateUpdate = (sessionId: string, callId: string, state: WorkState): SessionNotification => ({
  sessionId,
  update: { sessionUpdate: "subagent_update", sessionId: childSessionId(sessionId, callId), state },
})

const hasBrief = Schema.is(Schema.Struct({ prompt: Schema.String }))

const endOf = ({ failed, text }: EventOf<"CallEnded">): WorkState => {
  if (!failed) return { state: "idle", stopReason: "end_turn" }
  return { state: "idle", stopReason: text.endsWith(INTERRUPTED) ? "cancelled" : "error" }
}

/** Takes an event with the notifications that it makes for the session, and gives those to send. */
export type ChildRouter = (
  event: SessionEvent,
  notifications: ReadonlyArray<SessionNotification>,
) => ReadonlyArray<SessionNotification>

export const childRouter = (sessionId: string, events: ReadonlyArray<SessionEvent>): ChildRouter => {
  /** The calls whose children this client knows to be running. */
  const announced = new Set<string>()
  const linkTo = (callId: string): ToolContent => ({ type: "session", sessionId: childSessionId(sessionId, callId) })

  const announce = (callId: string): ReadonlyArray<SessionNotification> => {
    if (announced.has(callId)) return []
    announced.add(callId)
    const child = childSessionId(sessionId, callId)
    const call = events.findLast(
      (event): event is EventOf<"CallStarted"> => event._tag === "CallStarted" && event.id === callId,
    )
    const brief = (text: string): SessionUpdate => ({
      sessionUpdate: "session_message",
      messageId: `${callId}:brief`,
      senderSessionId: sessionId,
      recipientSessionId: child,
      content: [{ type: "text", text }],
    })
    const linked: SessionUpdate = { sessionUpdate: "tool_call_update", toolCallId: callId, content: [linkTo(callId)] }
    return [
      {
        sessionId,
        update: { sessionUpdate: "subagent_update", sessionId: child, title: call?.title, state: { state: "running" } },
      },
      ...(hasBrief(call?.input) ? [{ sessionId: child, update: brief(call.input.prompt) }] : []),
      ...(call ? [{ sessionId, update: linked }] : []),
    ]
  }

  /** New content replaces a card's old, so the link goes with it each time. */
  const withLink = (callId: string, notification: SessionNotification): SessionNotification => {
    const { update } = notification
    if (update.sessionUpdate !== "tool_call_update" || !update.content) return notification
    return { ...notification, update: { ...update, content: [...update.content, linkTo(callId)] } }
  }

  /** A client that attached again may have been told of the child over its last connection. */
  const hadChild = (callId: string): boolean => {
    const last = events.findLast(
      (event) => event.parentCall === callId || (event._tag === "CallStarted" && event.id === callId),
    )
    return last?.parentCall === callId
  }

  return (event, notifications) => {
    const { parentCall } = event
    // A notice is for the user, who may not be looking at the child.
    if (parentCall !== undefined && event._tag !== "Noticed" && notifications.length > 0) {
      const child = childSessionId(sessionId, parentCall)
      return [...announce(parentCall), ...notifications.map((one) => ({ ...one, sessionId: child }))]
    }
    if (event._tag === "CallOutput" && announced.has(event.id))
      return notifications.map((one) => withLink(event.id, one))
    if (event._tag !== "CallEnded" || !hadChild(event.id)) return notifications
    const first = announce(event.id)
    announced.delete(event.id)
    const last = notifications.map((one) => withLink(event.id, one))
    return [...first, childStateUpdate(sessionId, event.id, endOf(event)), ...last]
  }
}
