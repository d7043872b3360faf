/** What a hook's exit code and output mean, and what those of several hooks come to together. */
import { Option, Predicate, Result, Schema } from "effect"
import { parseJson } from "../json.ts"
import { MAX_HOOK_TEXT_CHARS } from "../limits.ts"
import { maybe } from "../optional-fields.ts"
import type { ExitStatus } from "../session/events.ts"
import { clip, oneLine, settled } from "../text.ts"
import type { HookEvent } from "./definitions.ts"

export interface HookAnswer {
  /** Why the call, the prompt, the stop or the compaction may not go ahead. */
  readonly block?: string | undefined
  /** Why the whole turn must end. */
  readonly halt?: string | undefined
  readonly permission?: "allow" | "ask" | undefined
  /** For the question, with `ask`. */
  readonly reason?: string | undefined
  /** In place of the call's input, in Claude Code's names. */
  readonly input?: Readonly<Record<string, unknown>> | undefined
  /** In place of the call's result. */
  readonly output?: string | undefined
  /** For the model. */
  readonly context?: string | undefined
}

export interface HookResult {
  readonly answer: HookAnswer
  /** What it did, for the user. Empty if it succeeded in silence. */
  readonly report: string
  readonly failed: boolean
}

const Text = maybe(Schema.String)
const Input = maybe(Schema.Record(Schema.String, Schema.Unknown))

const Output = Schema.Struct({
  continue: maybe(Schema.Boolean),
  stopReason: Text,
  decision: Text,
  reason: Text,
  systemMessage: Text,
  hookSpecificOutput: maybe(
    Schema.Struct({
      permissionDecision: maybe(Schema.Literals(["allow", "deny", "ask", "defer"])),
      permissionDecisionReason: Text,
      updatedInput: Input,
      updatedToolOutput: maybe(Schema.Unknown),
      updatedMCPToolOutput: maybe(Schema.Unknown),
      additionalContext: Text,
      decision: maybe(
        Schema.Struct({
          behavior: Schema.Literals(["allow", "deny"]),
          updatedInput: Input,
          updatedPermissions: maybe(Schema.Unknown),
          message: Text,
          interrupt: maybe(Schema.Boolean),
        }),
      ),
    }),
  ),
})
type Output = typeof Output.Type

const bounded = (text: string): string => clip(settled(text).trim(), MAX_HOOK_TEXT_CHARS)
const lines = (...parts: ReadonlyArray<string | false | null | undefined>): string => parts.filter(Boolean).join("\n")

const NO_REASON = "It gave no reason."
/** For these, what a hook prints is for the model even when it is not JSON. */
const TAKES_PLAIN_TEXT = new Set<HookEvent>(["SessionStart", "UserPromptSubmit"])
const CANNOT_BLOCK = new Set<HookEvent>(["SessionStart", "SessionEnd", "Notification"])

const asResult = (value: unknown): string | undefined => {
  if (Predicate.isNullish(value) || Predicate.isString(value)) return value ?? undefined
  const isCommands = Predicate.isObject(value) && Predicate.isString(value.stdout)
  return isCommands ? [value.stdout, value.stderr].filter(Predicate.isString).join("") : JSON.stringify(value)
}

/** Nothing can take a deferred call up again, so the user is asked now. */
const PERMISSIONS = { allow: "allow", ask: "ask", defer: "ask", deny: undefined } as const

const answerOf = ({ hookSpecificOutput: own, ...common }: Output): HookAnswer => {
  const { permissionDecision, decision } = own ?? {}
  // `approve` is the older spelling.
  const verdict = decision?.behavior ?? permissionDecision ?? (common.decision === "approve" ? "allow" : undefined)
  const reason = bounded(decision?.message ?? own?.permissionDecisionReason ?? common.reason ?? "")
  const halts = common.continue === false || (verdict === "deny" && decision?.interrupt === true)
  return {
    block: verdict === "deny" || common.decision === "block" ? reason || NO_REASON : undefined,
    halt: halts ? bounded(common.stopReason ?? "") || reason || NO_REASON : undefined,
    permission: verdict && PERMISSIONS[verdict],
    reason: reason || undefined,
    input: decision?.updatedInput ?? own?.updatedInput ?? undefined,
    output: asResult(own?.updatedToolOutput ?? own?.updatedMCPToolOutput),
    context: bounded(own?.additionalContext ?? "") || undefined,
  }
}

const describe = ({ block, halt, permission, reason, input, output, context }: HookAnswer): string =>
  lines(
    block && `Blocked: ${block}`,
    halt && `Ended the turn: ${halt}`,
    !block && permission && `Answered "${permission}"${reason ? `: ${reason}` : "."}`,
    input && `Changed the input to ${oneLine(JSON.stringify(input), 1000)}`,
    output !== undefined && "Replaced the result.",
    context && `Told the model: ${context}`,
  )

export interface Printed {
  readonly exit: ExitStatus
  readonly stdout: string
  readonly stderr: string
}

/** Exit code 2 blocks whatever else it says. Any other failure blocks nothing. */
export const readHook = (event: HookEvent, { exit, stdout, stderr }: Printed): HookResult => {
  const json = Option.getOrUndefined(Option.filter(parseJson(stdout.trim()), Predicate.isObject))
  const decoded = json && Schema.decodeUnknownResult(Output)(json)
  const output = decoded && Result.getOrUndefined(decoded)
  const [plain, errors] = [json ? "" : bounded(stdout), bounded(stderr)]
  const isContext = exit.code === 0 && TAKES_PLAIN_TEXT.has(event)
  const said = output ? answerOf(output) : { context: (isContext && plain) || undefined }
  const block = exit.code === 2 ? errors || said.block || plain || NO_REASON : said.block
  const answer = { ...said, block: CANNOT_BLOCK.has(event) ? undefined : block }

  const misfit = decoded && Result.isFailure(decoded) && oneLine(decoded.failure.message, 300)
  const failure =
    exit.code !== 0 && !answer.block && (exit.signal ? `was killed by ${exit.signal}` : `exited with ${exit.code}`)
  const report = lines(
    describe(answer),
    output?.systemMessage && bounded(output.systemMessage),
    ...[plain, errors].map((text) => text !== answer.block && text !== answer.context && text),
    Predicate.isNotNullish(output?.hookSpecificOutput?.decision?.updatedPermissions) &&
      "Its updatedPermissions are not supported, and were not applied.",
    misfit && `Its JSON was not understood, and does not count: ${misfit}`,
    failure && `It ${failure}, which blocks nothing.`,
  )
  return { answer, report, failed: Boolean(misfit || failure || answer.block) }
}

/** The strictest counts. Of several new inputs or results, the last does. */
export const combine = (answers: ReadonlyArray<HookAnswer>): HookAnswer => {
  const all = (key: "block" | "halt" | "context"): string | undefined =>
    lines(...answers.map((answer) => answer[key])) || undefined
  const deciding =
    answers.find(({ permission }) => permission === "ask") ?? answers.find(({ permission }) => permission)
  return {
    block: all("block"),
    halt: all("halt"),
    context: all("context"),
    permission: deciding?.permission,
    reason: deciding?.reason,
    input: answers.findLast(({ input }) => input)?.input,
    output: answers.findLast(({ output }) => output !== undefined)?.output,
  }
}
