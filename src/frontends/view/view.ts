/** What is on screen, as a pure function of a session's updates. The terminal and the web page both draw this. */
import type {
  AvailableCommand,
  ConfigOption,
  PlanEntry,
  SessionUpdate,
  ToolCall,
  ToolContent,
} from "../../acp/v1/wire.ts"
import type { Prompt } from "../../domain/prompt.ts"
import type { StopReason } from "../../domain/session/events.ts"

/** What a front end that draws a `View` must advertise. It draws only what it is sent, even its own prompts. */
export const VIEW_CAPABILITIES = {
  session: { notices: {} },
  elicitation: { form: {} },
  _meta: { tandem: { turns: true, echo: true } },
} as const

export interface CallItem {
  readonly kind: "call"
  readonly call: ToolCall
  /** For a subagent's call, the index of the call that runs the subagent. */
  readonly parent?: number | undefined
  /** The user typed this command. */
  readonly byUser?: boolean | undefined
}

export type Item =
  | { readonly kind: "user"; readonly prompt: Prompt }
  | { readonly kind: "agent" | "thought"; readonly text: string }
  | CallItem
  | {
      readonly kind: "notice"
      readonly severity: "info" | "warning" | "error"
      readonly text: string
      readonly retry?: true
    }

export interface View {
  /** Only ever appended to, so an index is a lasting key. An item that has not changed keeps its identity. */
  readonly items: ReadonlyArray<Item>
  /** The next chunk starts an item of its own. */
  readonly atBoundary: boolean
  /** A reply is streaming. */
  readonly isReplying: boolean
  /** What the user said in mid-reply. It joins the items after the reply, as it does for the model, and splits no Markdown. */
  readonly steering: Prompt
  readonly title: string | undefined
  readonly running: boolean
  /** The index of the latest turn's first item. */
  readonly turnStart: number
  readonly options: ReadonlyArray<ConfigOption>
  readonly usage: Extract<SessionUpdate, { sessionUpdate: "usage_update" }> | undefined
  readonly plan: ReadonlyArray<PlanEntry>
  readonly commands: ReadonlyArray<AvailableCommand>
}

export const emptyView: View = {
  items: [],
  atBoundary: true,
  isReplying: false,
  steering: [],
  title: undefined,
  running: false,
  turnStart: 0,
  options: [],
  usage: undefined,
  plan: [],
  commands: [],
}

/** The calls of the subagent that the item at `index` runs, in order. */
export const callsUnder = ({ items }: Pick<View, "items">, index: number): ReadonlyArray<CallItem> => {
  const calls: Array<CallItem> = []
  // A subagent's calls all come before the model's next words.
  for (let at = index + 1; at < items.length && items[at]?.kind !== "agent"; at++) {
    const item = items[at]
    if (item?.kind === "call" && item.parent === index) calls.push(item)
  }
  return calls
}

/** A notice of a retry says nothing more once the next one, or the final error, stands below it. */
export const isOutdated = (items: ReadonlyArray<Item>, index: number): boolean => {
  const [item, next] = [items[index], items[index + 1]]
  return item?.kind === "notice" && !!item.retry && next?.kind === "notice" && (next.retry ?? next.severity === "error")
}

/** The running turn is a command of the user's own. No model is at work, so there is nothing to steer. */
export const runsOwnCommand = ({ running, atBoundary, items }: View): boolean => {
  const last = items.at(-1)
  return running && !atBoundary && last?.kind === "call" && last.byUser === true
}

const indexOfCall = (items: ReadonlyArray<Item>, id: string): number =>
  items.findLastIndex((item) => item.kind === "call" && item.call.toolCallId === id)

const callItem = (items: ReadonlyArray<Item>, call: ToolCall): CallItem => {
  const { parentCall, byUser } = call._meta?.tandem ?? {}
  const parent = parentCall === undefined ? -1 : indexOfCall(items, parentCall)
  return { kind: "call", call, ...(parent >= 0 && { parent }), ...(byUser && { byUser }) }
}

/** A change that was rejected, or that failed, keeps the diff that it was asked about with. */
const updated = (known: ToolCall, update: ToolCall): ToolCall => {
  const { status, content = [] } = update
  const isDiff = ({ type }: ToolContent): boolean => type === "diff"
  const kept = status === "failed" && !content.some(isDiff) ? known.content?.find(isDiff) : undefined
  return { ...known, ...update, ...(kept && { content: [kept, ...content] }) }
}

const EARLY_STOPS: Partial<Record<StopReason, string>> = {
  cancelled: "Stopped.",
  max_tokens: "The reply reached the model's output limit.",
  max_turn_requests: "The turn reached its limit of model requests.",
  refusal: "The model declined to go on.",
}

/** `items` is the caller's own copy, and is changed in place. */
const step = (view: View, items: Array<Item>, update: SessionUpdate): Partial<View> => {
  const last = view.atBoundary ? undefined : items.at(-1)
  const put = (item: Item, replacesLast = false): Partial<View> => {
    if (replacesLast) items[items.length - 1] = item
    else items.push(item)
    return { atBoundary: false }
  }
  switch (update.sessionUpdate) {
    case "user_message_chunk":
      if (view.isReplying) return { steering: [...view.steering, update.content] }
      return put(
        { kind: "user", prompt: [...(last?.kind === "user" ? last.prompt : []), update.content] },
        last?.kind === "user",
      )
    case "agent_message_chunk":
    case "agent_thought_chunk": {
      const kind = update.sessionUpdate === "agent_message_chunk" ? "agent" : "thought"
      const text = update.content.type === "text" ? update.content.text : ""
      return {
        ...(last?.kind === kind ? put({ kind, text: last.text + text }, true) : put({ kind, text })),
        isReplying: true,
      }
    }
    case "tool_call":
    case "tool_call_update": {
      const { sessionUpdate, ...call } = update
      if (sessionUpdate === "tool_call") return put(callItem(items, call))
      const index = indexOfCall(items, call.toolCallId)
      const known = items[index]
      if (known?.kind === "call") items[index] = { ...known, call: updated(known.call, call) }
      return {}
    }
    case "notice":
      return put({ kind: "notice", severity: update.severity, text: update.title, ...update._meta?.tandem })
    case "session_info_update": {
      const mark = update._meta?.tandem
      if (mark === undefined) return { title: update.title ?? view.title }
      if ("forked" in mark) return {}
      const why = mark.running || mark.stopReason === undefined ? undefined : EARLY_STOPS[mark.stopReason]
      if (why) put({ kind: "notice", severity: "info", text: why })
      return { running: mark.running, atBoundary: true, ...(mark.running && { turnStart: items.length }) }
    }
    case "config_option_update":
      return { options: update.configOptions }
    case "usage_update":
      return { usage: update }
    case "plan":
      return { plan: update.entries }
    case "available_commands_update":
      return { commands: update.availableCommands }
    default:
      return {}
  }
}

const endsReply = (update: SessionUpdate): boolean =>
  update.sessionUpdate === "session_info_update"
    ? update._meta !== undefined
    : ["usage_update", "tool_call", "notice"].includes(update.sessionUpdate)

const afterReply = (view: View, items: Array<Item>): View => {
  if (view.steering.length > 0) items.push({ kind: "user", prompt: view.steering })
  return { ...view, isReplying: false, steering: [] }
}

/** The items are copied once for each call, so pass all the updates that are at hand. */
export const applyUpdates = (view: View, updates: ReadonlyArray<SessionUpdate>): View => {
  const items = [...view.items]
  let current: View = { ...view, items }
  for (const update of updates) {
    if (current.isReplying && endsReply(update)) current = afterReply(current, items)
    current = { ...current, ...step(current, items, update) }
  }
  return current
}
