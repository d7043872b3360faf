/** What the agent sends, as plain types. The front ends read these; nothing here exists at run time. */
import type { PromptBlock } from "../../domain/prompt.ts"
import type { PlanEntry, StopReason, ToolKind } from "../../domain/session/events.ts"
import type { DiffDetails } from "../../domain/undo/change-list.ts"
import type { Worktree } from "../../domain/worktree.ts"

export type { PlanEntry }

export interface DiffContent {
  readonly type: "diff"
  readonly path: string
  readonly oldText?: string
  readonly newText: string
  /** Only for a client that asks for echoes. */
  readonly _meta?: { readonly tandem: DiffDetails }
}

export type ToolContent =
  | { readonly type: "content"; readonly content: Extract<PromptBlock, { type: "text" | "image" }> }
  | DiffContent
  | { readonly type: "terminal"; readonly terminalId: string }
  | { readonly type: "session"; readonly sessionId: string }

export interface ToolCall {
  readonly toolCallId: string
  /** The tool's, as the model knows it. */
  readonly name?: string
  readonly title?: string
  readonly kind?: ToolKind
  readonly status?: "pending" | "in_progress" | "completed" | "failed"
  readonly content?: ReadonlyArray<ToolContent>
  readonly locations?: ReadonlyArray<{ readonly path: string; readonly line?: number }>
  readonly rawInput?: unknown
  readonly rawOutput?: unknown
  readonly _meta?: Readonly<Record<string, unknown>> & {
    readonly tandem?: { readonly sandboxed?: boolean; readonly parentCall?: string; readonly byUser?: boolean }
  }
}

export interface ConfigOption {
  readonly id: "mode" | "model" | "effort"
  readonly name: string
  readonly category: "mode" | "model" | "thought_level"
  readonly type: "select"
  readonly currentValue: string
  readonly options: ReadonlyArray<{ readonly value: string; readonly name: string; readonly description?: string }>
}

/** Sent only to a client that asked to follow turns. */
export type TurnMark =
  | { readonly running: true; readonly own: boolean }
  | { readonly running: false; readonly stopReason?: StopReason; readonly error?: string }

export interface AvailableCommand {
  /** Without the slash. */
  readonly name: string
  readonly description: string
  readonly input?: { readonly hint: string }
}

export interface CompactionUpdate {
  readonly sessionUpdate: "compaction_update"
  readonly compactionId: string
  readonly status: "in_progress" | "completed" | "failed" | "cancelled"
  readonly summary?: ReadonlyArray<PromptBlock>
}

/** What a subagent is doing. */
export type WorkState =
  | { readonly state: "running" | "requires_action" }
  | { readonly state: "idle"; readonly stopReason: "end_turn" | "cancelled" | "error" }

export interface TurnUsage {
  readonly totalTokens: number
  /** Those that were neither read from the cache nor written to it. */
  readonly inputTokens: number
  readonly outputTokens: number
  readonly cachedReadTokens: number
  readonly cachedWriteTokens: number
}

export type SessionUpdate =
  | CompactionUpdate
  | {
      readonly sessionUpdate: "subagent_update"
      readonly sessionId: string
      readonly title?: string
      readonly state: WorkState
    }
  | {
      readonly sessionUpdate: "session_message"
      readonly messageId: string
      readonly senderSessionId: string
      readonly recipientSessionId: string
      readonly content: ReadonlyArray<PromptBlock>
    }
  | { readonly sessionUpdate: "plan"; readonly entries: ReadonlyArray<PlanEntry> }
  | { readonly sessionUpdate: "available_commands_update"; readonly availableCommands: ReadonlyArray<AvailableCommand> }
  | {
      readonly sessionUpdate: "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk"
      readonly content: PromptBlock
      /** The same for all the chunks of one message, live and in a replay. */
      readonly messageId?: string
    }
  | ({ readonly sessionUpdate: "tool_call" | "tool_call_update" } & ToolCall)
  | {
      readonly sessionUpdate: "notice"
      readonly severity: "info" | "warning" | "error"
      readonly title: string
      /** It announces another attempt at a request. Only a client that asks for echoes is told so. */
      readonly _meta?: { readonly tandem: { readonly retry: true } }
    }
  | { readonly sessionUpdate: "current_mode_update"; readonly currentModeId: string }
  | { readonly sessionUpdate: "config_option_update"; readonly configOptions: ReadonlyArray<ConfigOption> }
  | {
      readonly sessionUpdate: "session_info_update"
      readonly title?: string
      readonly _meta?: { readonly tandem: TurnMark | { readonly forked: string } }
    }
  | {
      readonly sessionUpdate: "usage_update"
      readonly used: number
      readonly size: number
      readonly cost?: { readonly amount: number; readonly currency: "USD" }
    }

/** A place in a session's updates: the index of an event in its log, and of an update among that event's. */
export type Position = readonly [event: number, part: number]

export interface SessionNotification {
  readonly sessionId: string
  readonly update: SessionUpdate
  /** Absent on an update that is not from the log. */
  readonly _meta?: {
    readonly tandem: {
      readonly at: Position
      /** The turn that was running. Only a client that follows turns, or is half-duplex, is sent it. */
      readonly turn?: string
    }
  }
}

/** The result of `session/new`, `load` and `resume`. */
export interface SessionGreeting {
  readonly sessionId?: string
  readonly modes: {
    readonly currentModeId: string
    readonly availableModes: ReadonlyArray<{ readonly id: string; readonly name: string; readonly description: string }>
  }
  readonly configOptions: ReadonlyArray<ConfigOption>
  /** Every update up to here has been sent, or was not wanted. */
  readonly _meta: { readonly tandem: { readonly at: Position; readonly worktree?: Worktree } }
}

export interface SessionInfo {
  readonly sessionId: string
  readonly cwd: string
  readonly title: string
  readonly updatedAt: string
  readonly _meta: {
    readonly tandem: {
      readonly activity: "idle" | "running" | "waiting"
      /** In `_tandem/sessions`, what a waiting session asks. */
      readonly question?: { readonly id: string; readonly title: string }
      /** In a search, where the words were said. */
      readonly excerpt?: string
      readonly worktree?: Worktree
    }
  }
}

export interface SessionList {
  readonly sessions: ReadonlyArray<SessionInfo>
  readonly nextCursor?: string
  readonly _meta?: { readonly tandem: { readonly unreadable: ReadonlyArray<string> } }
}

/** The params of `_tandem/sessions`. */
export interface ListChanges {
  readonly sessions: ReadonlyArray<SessionInfo>
  /** The ids of those that are no longer listed. */
  readonly removed: ReadonlyArray<string>
  readonly unreadable: ReadonlyArray<string>
}

/** A turn that `/undo` could take back, from `_tandem/turns`. */
export interface PastPrompt {
  /** Without the content of its attachments. */
  readonly prompt: ReadonlyArray<PromptBlock>
  /** It came through `_tandem/shell`. */
  readonly isShell: boolean
  readonly changedFiles: number
}

export interface PermissionRequest {
  readonly sessionId: string
  readonly toolCall: ToolCall
  readonly options: ReadonlyArray<{
    readonly optionId: string
    readonly name: string
    readonly kind: "allow_once" | "allow_always" | "reject_once" | "reject_always"
  }>
  readonly _meta?: { readonly tandem: { readonly takesReason: boolean } }
}

export interface PermissionResponse {
  readonly outcome: { readonly outcome: "cancelled" } | { readonly outcome: "selected"; readonly optionId: string }
  /** Why the user rejected it, where the request said that it takes a reason. */
  readonly _meta?: { readonly tandem: { readonly reason: string } }
}

/** The params of `elicitation/create` for a client that asks for echoes: always one text field, with `enum` when there are options. */
export interface FormRequest {
  readonly sessionId: string
  readonly mode: "form"
  readonly toolCallId: string
  readonly message: string
  readonly requestedSchema: {
    readonly type: "object"
    readonly properties: {
      readonly answer: { readonly type: "string"; readonly title: string; readonly enum?: ReadonlyArray<string> }
    }
    readonly required: ReadonlyArray<string>
  }
  /** The answer need not be one of the options. */
  readonly _meta?: { readonly tandem: { readonly takesOther: boolean } }
}

/** The params of `elicitation/create` for a client that can open a page. */
export interface LinkRequest {
  readonly sessionId: string
  readonly mode: "url"
  readonly toolCallId: string
  readonly elicitationId: string
  readonly message: string
  readonly url: string
}

export interface LinkResponse {
  readonly action: "accept" | "decline" | "cancel"
}

export type FormResponse =
  | { readonly action: "accept"; readonly content: { readonly answer: string } }
  | { readonly action: "decline" | "cancel" }

export interface FolderCompletions {
  /** The absolute path of the folder that was looked in. */
  readonly folder: string
  readonly exists: boolean
  readonly names: ReadonlyArray<string>
  /** Some names were left out. */
  readonly more: boolean
}

export interface DeviceInfo {
  readonly id: string
  readonly name: string
  readonly pairedAt: string
  readonly seenAt: string | null
}

export interface DeviceList {
  readonly devices: ReadonlyArray<DeviceInfo>
  /** The id of the one that asked. */
  readonly current?: string
}
