/** The `hooks` key of a settings file, in Claude Code's form. A hook that cannot be honoured is named, and costs no other. */
import { Result, Schema } from "effect"
import { HOOK_TIMEOUT_MS, MAX_HOOK_TIMEOUT_MS, PROMPT_HOOK_TIMEOUT_MS } from "../limits.ts"
import { maybe } from "../optional-fields.ts"
import { quoted } from "../shell/words.ts"

const HOOK_EVENTS = [
  "SessionStart",
  "SessionEnd",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "PostToolUseFailure",
  "Notification",
  "Stop",
  "SubagentStop",
  "PreCompact",
] as const
export type HookEvent = (typeof HOOK_EVENTS)[number]

export interface Hook {
  readonly event: HookEvent
  /** Names with `|` or commas between them, or a regular expression. Empty, it matches all. */
  readonly matcher: string
  /** A permission rule. With one, the hook runs only for the calls that it covers. */
  readonly condition: string | undefined
  /** A line for bash. */
  readonly command: string
  readonly timeoutMs: number
  /** Nothing waits for it, and so it decides nothing. */
  readonly isAsync: boolean
  /** The settings file. */
  readonly path: string
  readonly scope: "user" | "project"
}

const Handler = Schema.Struct({
  type: maybe(Schema.String.annotate({ description: "Only command is supported" })),
  command: maybe(Schema.String.annotate({ description: "A line for bash, which gets the event as JSON on stdin" })),
  args: maybe(Schema.Array(Schema.String).annotate({ description: "With these, command is a program's name" })),
  timeout: maybe(Schema.Union([Schema.Finite, Schema.FiniteFromString]).annotate({ description: "In seconds" })),
  if: maybe(Schema.String.annotate({ description: "A permission rule that the call must match" })),
  async: maybe(Schema.Boolean.annotate({ description: "Do not wait for it" })),
  shell: maybe(Schema.String),
})

const Group = Schema.Struct({
  matcher: maybe(Schema.String.annotate({ description: "Such as Edit|Write, or a regular expression" })),
  hooks: Schema.Array(Handler),
})
const decodeGroup = Schema.decodeUnknownResult(Group)

/** It takes anything in place of a group, so that one malformed hook does not cost the file's deny rules. */
export const HooksKey = Schema.Record(
  Schema.String,
  Schema.Union([Schema.Array(Schema.Union([Group, Schema.Unknown])), Schema.Unknown]),
)

const PLAIN_NAMES = /^[\w\s|,-]*$/

/** Whether a matcher covers any of the names that one thing goes by. */
export const matches = (matcher: string, names: ReadonlyArray<string>): boolean => {
  if (matcher === "") return true
  if (PLAIN_NAMES.test(matcher)) return matcher.split(/[|,]/).some((name) => names.includes(name.trim()))
  return names.some((name) => new RegExp(matcher).test(name))
}

/** A program's arguments are not for a shell, but they may name the project's folder. */
const asLine = (words: ReadonlyArray<string>): string =>
  words
    .map((word) =>
      word
        .split("${CLAUDE_PROJECT_DIR}")
        .map((part) => quoted([part]))
        .join('"$CLAUDE_PROJECT_DIR"'),
    )
    .join(" ")

const objectionTo = ({ type, command, shell }: typeof Handler.Type): string | undefined => {
  if ((type ?? "command") !== "command") return `its type is ${JSON.stringify(type)}, and only "command" is supported`
  if ((shell ?? "bash") !== "bash") return `it is for the shell ${JSON.stringify(shell)}`
  return command?.trim() && !command.includes("\0") ? undefined : "it has no command"
}

const hookOf = (
  handler: typeof Handler.Type,
  event: HookEvent,
): Pick<Hook, "command" | "condition" | "timeoutMs" | "isAsync"> => {
  const { command, args, timeout } = handler
  const byDefault = event === "UserPromptSubmit" ? PROMPT_HOOK_TIMEOUT_MS : HOOK_TIMEOUT_MS
  return {
    command: args ? asLine([command ?? "", ...args]) : (command ?? "").trim(),
    condition: handler.if?.trim() || undefined,
    timeoutMs: timeout && timeout > 0 ? Math.min(timeout * 1000, MAX_HOOK_TIMEOUT_MS) : byDefault,
    isAsync: handler.async === true,
  }
}

export interface ParsedHooks {
  readonly hooks: ReadonlyArray<Omit<Hook, "scope">>
  /** A sentence for each that will not run. */
  readonly problems: ReadonlyArray<string>
}

export const parseHooks = (value: Readonly<Record<string, unknown>> | null | undefined, path: string): ParsedHooks => {
  const hooks: Array<Omit<Hook, "scope">> = []
  const problems = new Set<string>()
  for (const [name, groups] of Object.entries(value ?? {})) {
    const refuse = (why: string): void => void problems.add(`A ${name} hook in ${path} does not run: ${why}.`)
    const event = HOOK_EVENTS.find((known) => known === name)
    // People write comments as keys.
    for (const given of typeof groups === "object" && groups !== null ? [groups].flat() : []) {
      const group = decodeGroup(given)
      if (!event) refuse("Tandem has no such event")
      else if (Result.isFailure(group)) refuse(group.failure.message.replace(/\s+/g, " "))
      else {
        const matcher = (group.success.matcher ?? "").trim().replace(/^\*$/, "")
        const isValid = Result.isSuccess(Result.try(() => matches(matcher, [""])))
        for (const handler of group.success.hooks) {
          const why = isValid ? objectionTo(handler) : `${JSON.stringify(matcher)} is no regular expression`
          if (why) refuse(why)
          else hooks.push({ ...hookOf(handler, event), event, matcher, path })
        }
      }
    }
  }
  return { hooks, problems: [...problems] }
}

/** For the question of trust, and for `doctor`. */
export const describeHook = ({ event, matcher, condition, command }: Omit<Hook, "scope">): string =>
  `Run ${command} (${event} hook${matcher && ` for ${matcher}`}${condition ? `, if ${condition}` : ""})`
