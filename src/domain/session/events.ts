/**
 * A session is a log of these events. The model's transcript, what front ends show and the list entry are
 * all projections of it. This is the storage format. A new kind of event or a new optional field is free, since readers
 * skip what they do not know. Any other change that an older reader could not decode needs a new `LOG_FORMAT`.
 */
import { Schema } from "effect"
import { ImageBlock, ReplyBlock, ToolDefinition, Usage, UserBlock, Words } from "../model/message.ts"
import { PromptBlock } from "../prompt.ts"
import { Changes } from "../undo/changes.ts"
import { Options } from "./options.ts"

export const LOG_FORMAT = 2

export const StopReason = Schema.Literals(["end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"])
export type StopReason = typeof StopReason.Type

const ToolKind = Schema.Literals(["read", "edit", "search", "execute", "think", "fetch", "switch_mode", "other"])
export type ToolKind = typeof ToolKind.Type

/** `oldText` is absent for a new file. `line` is the first line that changes. */
const Diff = Schema.Struct({
  path: Schema.String,
  oldText: Schema.optional(Schema.String),
  newText: Schema.String,
  line: Schema.Int,
  /** Where the texts join parts of the file that lie apart: the same change as unified hunks, numbered as in the file. */
  patch: Schema.optional(Schema.String),
  /** What neither shows, such as a change of line ends. */
  note: Schema.optional(Schema.String),
})
export type Diff = typeof Diff.Type

const ExitStatus = Schema.Struct({ code: Schema.optional(Schema.Int), signal: Schema.optional(Schema.String) })
export type ExitStatus = typeof ExitStatus.Type

const Verdict = Schema.Literals(["allow", "ask", "deny"])
export type Verdict = typeof Verdict.Type

/**
 * What is taken out of the transcript after the API refused it. `message` narrows that to one message, and
 * `block` to one block of it. `tool` names the tool that is no longer offered. With `keep`, only the oldest images go,
 * until that many characters of them are left.
 */
const Repair = Schema.Struct({
  drop: Schema.Literals(["thinking", "images", "content", "tool"]),
  message: Schema.optional(Schema.Int),
  block: Schema.optional(Schema.Int),
  tool: Schema.optional(Schema.String),
  keep: Schema.optional(Schema.Int),
})
export type Repair = typeof Repair.Type

export const PlanEntry = Schema.Struct({
  content: Schema.String,
  status: Schema.Literals(["pending", "in_progress", "completed"]),
  priority: Schema.Literals(["high", "medium", "low"]),
})
export type PlanEntry = typeof PlanEntry.Type

/** A system prompt that a client gives, to follow Tandem's own or to take its place. */
export const ClientPrompt = Schema.Struct({ mode: Schema.Literals(["append", "override"]), text: Schema.String })
export type ClientPrompt = typeof ClientPrompt.Type

const id = Schema.String
const text = Schema.String
/** Deltas that arrived together are one event. These are their lengths. */
const parts = Schema.optional(Schema.Array(Schema.Int))

/** What any event may carry. Those from a log of format 1 have none of it. */
export interface Stamps {
  /** When it was recorded, in milliseconds since 1970. */
  readonly time?: number | undefined
  /** The turn that was running. */
  readonly turnId?: string | undefined
  /** The message that it is a part of. Each attempt at a reply is a message of its own, but the parts of a cut answer are one. */
  readonly messageId?: string | undefined
  /** On a subagent's event, the call that runs the subagent. */
  readonly parentCall?: string | undefined
}

/** The fields of each kind. A schema is made of them when the kind is first met, since making all measures 2 ms. */
export const EVENT_FIELDS = {
  // The session.
  Opened: { format: Schema.Int, cwd: Schema.String },
  Titled: { title: Schema.String },
  /** `provisional` marks a model that nobody chose. It follows the default until the first reply. */
  Configured: { options: Options, modeChanged: Schema.Boolean, provisional: Schema.optional(Schema.Boolean) },
  /** `typed` marks a rule that the user wrote with `/permissions`. Any other is an "always" answer. */
  Remembered: { verdict: Verdict, rule: Schema.String, typed: Schema.optional(Schema.Boolean) },
  Forgot: { rule: Schema.String },
  /** `id` is the new session's. */
  Forked: { id },
  /** Records were found unreadable on opening; `lost` counts all of them so far. */
  Recovered: { lost: Schema.Int },
  /** Never stored: it keeps the position of a record whose kind only a later release knows. */
  Unknown: { kind: Schema.String },

  // What the user sees and the model does not.
  Prompted: { prompt: Schema.Array(PromptBlock), from: Schema.String },
  Steered: { prompt: Schema.Array(PromptBlock), from: Schema.String },
  /** A hook kept the prompt, or the messages since the model's last step, from the model. */
  Withheld: {},
  /** A slash command's answer. */
  Said: { text },
  Planned: { entries: Schema.Array(PlanEntry) },
  Thought: { text, parts },
  SubagentText: { text },
  SubagentThought: { text },
  CompactionStarted: {},
  CompactionEnded: { outcome: Schema.Literals(["done", "failed", "cancelled"]) },
  /** The context's estimated size, after something other than a request has changed it. */
  Resized: { used: Schema.Int, window: Schema.Int },
  /** `about` is `compaction` on one that only repeats the event before it, and `retry` on one that announces a wait. */
  Noticed: { severity: Schema.Literals(["info", "warning", "error"]), text, about: Schema.optional(Schema.String) },
  /** `note` is all that the model keeps of a refused turn. */
  TurnEnded: {
    stop: Schema.optional(StopReason),
    error: Schema.optional(Schema.String),
    note: Schema.optional(Schema.String),
  },

  // What the model reads and the user does not.
  /** A client's own system prompt, which holds from the next request on. */
  Instructed: ClientPrompt.fields,
  /** `instructed` is the digest of the client's prompt that `system` was made with. */
  Prefixed: { system: Schema.String, tools: Schema.Array(ToolDefinition), instructed: Schema.optional(Schema.String) },
  /** The state of something that can change, such as the date or the mode. Sent only when it has. */
  Informed: { topic: Schema.String, text },
  /** `request` marks the user's own words, which survive a compaction of their turn. */
  Told: { blocks: Schema.Array(UserBlock), request: Schema.Boolean },
  Repaired: Repair.fields,
  /** `notes` stand beside the summary, and `kept` is how many of the latest messages follow it as they were. */
  Compacted: {
    summary: Schema.String,
    notes: Schema.optional(Schema.Array(Schema.String)),
    kept: Schema.optional(Schema.Int),
  },
  /** The model starts afresh. */
  Cleared: {},
  /** The results of these calls give way to a note. */
  ResultsDropped: { calls: Schema.Array(id) },
  /** These tools, which were held back for their number, are offered from now on. */
  ToolsFound: { names: Schema.Array(Schema.String) },

  // The model's reply: deltas as they stream, then the whole of it or word that it was given up.
  Text: { text, parts },
  Replied: { blocks: Schema.Array(ReplyBlock), provider: Schema.optional(id), model: Schema.optional(id) },
  Abandoned: {},
  /** `window` is absent for a request beside the conversation, such as a summary. */
  Metered: { usage: Usage, cost: Schema.optional(Schema.Finite), window: Schema.optional(Schema.Int) },

  // Undo. A turn's last `Changed` is the one that counts. That of a cancelled or killed turn comes after its end.
  Changed: { changes: Changes },
  Rewound: { to: Schema.Literals(["back", "forward"]) },

  // Background commands. One with no `JobEnded` was lost with its process.
  JobStarted: { id, title: Schema.String },
  JobEnded: { id, status: Schema.String, tail: Schema.String },
  /** The model has just been told that the job runs, or that it has ended. */
  JobKnown: { id, hasEnded: Schema.Boolean },

  // Tool calls.
  /** The model is taking long to write this call. If its reply breaks off, the call ends without having started. */
  CallArriving: { id, name: Schema.String },
  CallStarted: {
    id,
    name: Schema.String,
    title: Schema.String,
    kind: ToolKind,
    input: Schema.Unknown,
    paths: Schema.Array(Schema.String),
    /** The user typed this command, and no model asked for it. */
    byUser: Schema.optional(Schema.Boolean),
  },
  CallPreviewed: { id, diff: Diff },
  CallRunning: { id },
  /** Where a command runs, in the modes that choose. */
  CallPlaced: { id, sandboxed: Schema.Boolean },
  /** The call runs in a terminal that belongs to one front end. */
  CallHosted: { id, frontEnd: Schema.String, terminal: Schema.String },
  CallOutput: { id, text },
  CallEnded: {
    id,
    failed: Schema.Boolean,
    text,
    /** The result in words for the user, where `text` speaks to the model. */
    shown: Schema.optional(text),
    images: Schema.optional(Schema.Array(ImageBlock)),
    documents: Schema.optional(Schema.Array(Words)),
    diff: Schema.optional(Diff),
    exit: Schema.optional(ExitStatus),
  },
  /** The session knows of this file; with `digest`, the model has seen that version of it. */
  Saw: { path: Schema.String, digest: Schema.optional(Schema.String) },
} satisfies Record<string, Schema.Struct.Fields>

type Kinds = typeof EVENT_FIELDS
export type EventBody = { [Tag in keyof Kinds]: Schema.TaggedStruct<Tag, Kinds[Tag]>["Type"] }[keyof Kinds]
export type SessionEvent = EventBody & Stamps

export type EventOf<Tag extends SessionEvent["_tag"]> = Extract<SessionEvent, { readonly _tag: Tag }>

export const notice = (severity: EventOf<"Noticed">["severity"], text: string): SessionEvent => ({
  _tag: "Noticed",
  severity,
  text,
})

/** Deltas are most of any log, and hold nothing but their text, so hot paths pass them by. */
export const isDelta = (event: SessionEvent): event is EventOf<"Text" | "Thought"> =>
  event._tag === "Text" || event._tag === "Thought"

/** The deltas as they arrived. If the lengths no longer fit, as when a secret was blanked, they count as one. */
export const deltasOf = ({ text, parts }: EventOf<"Text" | "Thought">): ReadonlyArray<string> => {
  let end = 0
  const deltas = parts?.map((length) => text.slice(end, (end += length)))
  return deltas && end === text.length ? deltas : [text]
}
