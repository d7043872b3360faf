/** The log as one client sees it. A replay and the live stream go through this same projection. */
import { contextUsed } from "../../../domain/model/message.ts"
import { deltasOf, type EventOf, type SessionEvent } from "../../../domain/session/events.ts"
import { quotedPrompt } from "../../../domain/session/markdown.ts"
import type { ModelChoice } from "../../../domain/session/options.ts"
import { addCost } from "../../../domain/session/state.ts"
import { configOptionsOf } from "../config-options.ts"
import type { SessionUpdate, TurnMark } from "../wire.ts"
import { type CallEvent, callProjector, type CardViewer } from "./calls.ts"
import { compactionProjector } from "./compactions.ts"

export interface Viewer extends CardViewer {
  readonly notices: boolean
  readonly compactions?: boolean
  /** It cannot show another front end's prompt as the user's, so it gets that as a quote. */
  readonly quotesPrompts?: boolean
  readonly followsTurns: boolean
  readonly halfDuplex?: boolean
  readonly models: () => ReadonlyArray<ModelChoice>
}

/** `live` is false in the replay of a load. `isNews` marks an event of a replay that no client has been told of yet. */
export type Projector = (event: SessionEvent, live: boolean, isNews?: boolean) => ReadonlyArray<SessionUpdate>

export const projector = (viewer: Viewer): Projector => {
  const projectCall = callProjector(viewer)
  const projectCompaction = viewer.compactions ? compactionProjector() : () => []
  let cost: number | undefined = 0
  let isOwnTurn = false
  const announced = new Set<string>()

  /** When the record that announced a call is damaged, a replay makes up a card for the rest to land on. */
  const ensureCard = ({ _tag, id }: CallEvent, live: boolean): ReadonlyArray<SessionUpdate> => {
    if (live || announced.has(id)) return []
    announced.add(id)
    return _tag === "CallStarted" || _tag === "CallArriving"
      ? []
      : [{ sessionUpdate: "tool_call", toolCallId: id, title: "Tool call" }]
  }

  const say = (text: string, messageId?: string): SessionUpdate => ({
    sessionUpdate: "agent_message_chunk",
    content: { type: "text", text },
    messageId,
  })
  const think = (text: string, messageId?: string): SessionUpdate => ({
    sessionUpdate: "agent_thought_chunk",
    content: { type: "text", text },
    messageId,
  })
  const tell = ({ severity, text, about }: Omit<EventOf<"Noticed">, "_tag">, asNotice: boolean): SessionUpdate => {
    if (!asNotice) return say(`\n\n${text}\n\n`)
    const told = { sessionUpdate: "notice", severity, title: text } as const
    return about === "retry" && viewer.echoes ? { ...told, _meta: { tandem: { retry: true } } } : told
  }
  const usage = (used: number, size: number): SessionUpdate => ({
    sessionUpdate: "usage_update",
    used,
    size,
    cost: cost === undefined ? undefined : { amount: cost, currency: "USD" },
  })
  const mark = (tandem: TurnMark): ReadonlyArray<SessionUpdate> =>
    viewer.followsTurns ? [{ sessionUpdate: "session_info_update", _meta: { tandem } }] : []
  const echo = (
    { prompt, messageId, from }: EventOf<"Prompted" | "Steered">,
    live: boolean,
  ): ReadonlyArray<SessionUpdate> => {
    if (live && from === viewer.id && !viewer.echoes) return []
    if (live && viewer.quotesPrompts) return [say(`From another front end:\n\n${quotedPrompt(prompt)}\n\n`, messageId)]
    return prompt.map((content) => ({ sessionUpdate: "user_message_chunk", content, messageId }))
  }

  return (event, live, isNews = live) => {
    // A notice is for the moment, and an editor would raise an old one as if it were new. Our own front ends show theirs in the thread.
    const takesNotice = viewer.notices && (isNews || viewer.echoes === true)
    switch (event._tag) {
      case "Text":
        return deltasOf(event).map((text) => say(text, event.messageId))
      case "Said":
        return [say(event.text, event.messageId)]
      case "Thought":
        return deltasOf(event).map((text) => think(text, event.messageId))
      case "SubagentText":
        return viewer.subagents ? [say(event.text, event.messageId)] : []
      case "SubagentThought":
        return viewer.subagents ? [think(event.text, event.messageId)] : []
      case "CompactionStarted":
      case "Compacted":
      case "CompactionEnded":
        return projectCompaction(event)
      case "Prompted":
        isOwnTurn = live && event.from === viewer.id
        return [...mark({ running: true, own: isOwnTurn }), ...echo(event, live)]
      case "Steered":
        return echo(event, live)
      case "Planned":
        return [{ sessionUpdate: "plan", entries: event.entries }]
      case "TurnEnded": {
        // Whoever sent the prompt gets its error as the response.
        const told =
          event.error === undefined || (isOwnTurn && !viewer.echoes)
            ? []
            : [tell({ severity: "error", text: event.error }, takesNotice)]
        return [
          ...projectCompaction(event),
          ...told,
          ...mark({ running: false, stopReason: event.stop, error: event.error }),
        ]
      }
      case "Noticed":
        if (viewer.compactions && event.about === "compaction" && event.parentCall === undefined) return []
        return viewer.notices && !takesNotice ? [] : [tell(event, takesNotice)]
      case "Forked":
        return isOwnTurn && viewer.followsTurns
          ? [{ sessionUpdate: "session_info_update", _meta: { tandem: { forked: event.id } } }]
          : []
      case "Titled":
        return [{ sessionUpdate: "session_info_update", title: event.title }]
      case "Configured": {
        // A load's response has the options as they are now.
        if (!live) return []
        const options: SessionUpdate = {
          sessionUpdate: "config_option_update",
          configOptions: configOptionsOf(event.options, viewer.models()),
        }
        return event.modeChanged
          ? [{ sessionUpdate: "current_mode_update", currentModeId: event.options.mode }, options]
          : [options]
      }
      case "Metered":
        cost = addCost(cost, event.cost)
        return event.window === undefined ? [] : [usage(Math.round(contextUsed(event.usage)), event.window)]
      case "Resized":
        return [usage(event.used, event.window)]
      case "CallArriving":
      case "CallStarted":
      case "CallPreviewed":
      case "CallRunning":
      case "CallPlaced":
      case "CallHosted":
      case "CallOutput":
      case "CallEnded":
        return [...ensureCard(event, live), ...projectCall(event, live)]
      default:
        return []
    }
  }
}
