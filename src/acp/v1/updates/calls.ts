/** A tool call's events as updates to its card. */
import type { Diff, EventOf, ToolKind } from "../../../domain/session/events.ts"
import { LIVE_TAIL_CHARS } from "../../../domain/session/state.ts"
import { tail } from "../../../domain/text.ts"
import type { Markup } from "../../quirks/markdown.ts"
import type { SessionUpdate, ToolCall, ToolContent } from "../wire.ts"

export type CallEvent = EventOf<
  | "CallArriving"
  | "CallStarted"
  | "CallPreviewed"
  | "CallRunning"
  | "CallPlaced"
  | "CallHosted"
  | "CallOutput"
  | "CallEnded"
>

export const textContent = (text: string): ToolContent => ({ type: "content", content: { type: "text", text } })

export const sandboxLabel = (sandboxed: boolean): string => (sandboxed ? "[sandbox]" : "[no sandbox]")

export const cardOf = ({ id, name, title, kind, input, paths }: EventOf<"CallStarted">): ToolCall => ({
  toolCallId: id,
  name,
  title,
  kind,
  status: "pending",
  rawInput: input,
  locations: paths.map((path) => ({ path })),
})

/** CodeCompanion previews a diff only when it comes first. */
export const showDiff = (
  { path, oldText, newText, line, patch, note }: Diff,
  withDetails: boolean | undefined,
  ...more: ReadonlyArray<ToolContent>
): Pick<ToolCall, "content" | "locations"> => ({
  content: [
    {
      type: "diff",
      path,
      oldText,
      newText,
      ...(withDetails && (patch ?? note) !== undefined && { _meta: { tandem: { patch, note } } }),
    },
    ...more,
  ],
  locations: [{ path, line }],
})

interface OpenCard {
  output: string
  title?: string
  kind?: ToolKind
  /** A terminal that this client knows of. Zed drops a whole update that names any other. */
  terminal?: { readonly id: string; readonly displayOnly: boolean }
}

export interface CardViewer {
  readonly id: string
  readonly cwd: string
  readonly terminalOutput: boolean
  readonly subagents?: boolean
  readonly echoes?: boolean
  readonly markup?: Markup
}

export const callProjector = (
  viewer: CardViewer,
): ((event: CallEvent, live: boolean) => ReadonlyArray<SessionUpdate>) => {
  const cards = new Map<string, OpenCard>()

  const ending = (event: EventOf<"CallEnded">, { output, terminal }: OpenCard): Omit<ToolCall, "toolCallId"> => {
    const { text, shown = text, failed, diff, exit, images = [] } = event
    const content = [
      ...(terminal ? [{ type: "terminal", terminalId: terminal.id } as const] : []),
      textContent(viewer.echoes ? shown : text),
      ...images.map(({ source }): ToolContent => ({
        type: "content",
        content: { type: "image", data: source.data, mimeType: source.media_type },
      })),
    ]
    const terminal_id = terminal?.id
    return {
      status: failed ? "failed" : "completed",
      ...(diff ? showDiff(diff, viewer.echoes, ...content) : { content }),
      rawOutput: { output: text, exitCode: exit?.code, signal: exit?.signal },
      _meta: terminal?.displayOnly
        ? {
            ...(output === "" && { terminal_output: { terminal_id, data: text } }),
            terminal_exit: { terminal_id, exit_code: exit ? exit.code : Number(failed), signal: exit?.signal },
          }
        : undefined,
    }
  }

  return (event, live) => {
    const card = cards.get(event.id) ?? { output: "" }
    // The kind goes with each text, since it decides how that is marked up.
    const change = (fields: Omit<ToolCall, "toolCallId">): ReadonlyArray<SessionUpdate> => [
      { sessionUpdate: "tool_call_update", toolCallId: event.id, kind: viewer.markup && card.kind, ...fields },
    ]
    const announce = (call: ToolCall, tool: string): ReadonlyArray<SessionUpdate> => {
      const byUser = event._tag === "CallStarted" ? event.byUser : undefined
      const origin = event.parentCall || byUser ? { tandem: { parentCall: event.parentCall, byUser } } : undefined
      if (!(live && viewer.terminalOutput && tool === "bash"))
        return [{ sessionUpdate: "tool_call", ...call, _meta: origin }]
      card.terminal = { id: event.id, displayOnly: true }
      const _meta = { ...origin, terminal_info: { terminal_id: event.id, cwd: viewer.cwd } }
      return [{ sessionUpdate: "tool_call", ...call, content: [{ type: "terminal", terminalId: event.id }], _meta }]
    }
    const isKnown = cards.has(event.id)
    cards.set(event.id, card)
    switch (event._tag) {
      case "CallArriving":
        return announce(
          { toolCallId: event.id, name: event.name, title: `${event.name}…`, status: "pending" },
          event.name,
        )
      case "CallStarted":
        card.title = event.title
        card.kind = event.kind
        return isKnown ? change(cardOf(event)) : announce(cardOf(event), event.name)
      case "CallPreviewed":
        return change(showDiff(event.diff, viewer.echoes))
      case "CallRunning":
        return change({ status: "in_progress" })
      // The title is the one part of a card that every editor shows.
      case "CallPlaced":
        return change({
          title: `${sandboxLabel(event.sandboxed)} ${card.title ?? ""}`,
          _meta: { tandem: { sandboxed: event.sandboxed } },
        })
      case "CallHosted":
        if (!live || event.frontEnd !== viewer.id) return []
        // The terminal belongs to the parent's session, and the card to the child's.
        if (viewer.subagents && event.parentCall !== undefined) return []
        card.terminal = { id: event.terminal, displayOnly: false }
        return change({ content: [{ type: "terminal", terminalId: event.terminal }] })
      case "CallOutput":
        card.output = tail(card.output + event.text, Math.max(LIVE_TAIL_CHARS, event.text.length))
        return card.terminal?.displayOnly
          ? change({ _meta: { terminal_output: { terminal_id: event.id, data: event.text } } })
          : change({ content: [textContent(card.output)] })
      case "CallEnded":
        cards.delete(event.id)
        return change(ending(event, card))
    }
  }
}
