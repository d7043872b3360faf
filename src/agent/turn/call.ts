/**
 * One tool call, as a pipeline: decode, before, authorise, run, after. A stage that fails skips those up to `after`.
 * A tool's failure, even a defect, is a result for the model. Only a log that cannot be written ends the turn.
 */
import { Cause, Effect, Result, Schema } from "effect"
import { asIntended } from "../../domain/model/tool-input.ts"
import type { HookVerdict } from "../../domain/permissions/policy.ts"
import type { Need } from "../../domain/permissions/rules.ts"
import type { EventOf } from "../../domain/session/events.ts"
import { messageOf, oneLine, withStatus } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { Redactor } from "../../services/redactor.ts"
import { StoreError } from "../../services/session-store.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { Journal } from "../../services/session/journal.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { ToolError } from "../../services/tool-error.ts"
import {
  type AgentServices,
  type Call,
  type OfferedTool,
  type Outcome,
  type Place,
  ToolRunner,
} from "../../services/tool-runner.ts"
import { record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { withFittedImages } from "../context/media.ts"
import { afterHooks, askHooks, type HookedCall } from "../hooks/call-hooks.ts"
import type { PendingCall } from "../model/next-reply.ts"
import { inCallSpan } from "../spans.ts"
import { fitResult } from "./long-results.ts"
import { schemaOf } from "./offered-tools.ts"
import { currentPlace } from "./place.ts"

export type Tools = ReadonlyMap<string, OfferedTool>

interface Decoded {
  readonly tool: OfferedTool
  readonly input: unknown
}

/** A call on its way through the stages. */
interface Staged extends Decoded, HookedCall {
  /** What hooks have said of its question, and why. */
  readonly verdict?: HookVerdict | undefined
  readonly reason?: string | undefined
  /** What the model is told beside the result. */
  readonly notes: ReadonlyArray<string>
}

const decodeInput = (tool: OfferedTool, given: unknown): Result.Result<Decoded, ToolError> =>
  Result.mapBoth(Schema.decodeUnknownResult(tool.input)(asIntended(schemaOf(tool), given)), {
    onSuccess: (input) => ({ tool, input }),
    onFailure: (error) => new ToolError({ message: `Invalid input for ${tool.name}: ${oneLine(error.message, 500)}` }),
  })

const decode = (offered: Tools, call: PendingCall): Result.Result<Decoded, ToolError> => {
  const tool = offered.get(call.name)
  if (call.void !== undefined) return Result.fail(new ToolError(call.void))
  if (tool) return decodeInput(tool, call.input)
  const names = oneLine([...offered.keys()].join(", "), 500)
  return Result.fail(new ToolError({ message: `There is no tool named ${call.name}. There are: ${names}.` }))
}

const logDefect = (name: string, cause: Cause.Cause<unknown>): Effect.Effect<void, never, Redactor> =>
  Redactor.use(({ redact }) => Effect.logError(`The tool ${name} has a defect.`, redact(Cause.pretty(cause))))

/** Records the card that front ends show, even for a call that could not be decoded, or that its tool fails to describe. */
const announce = Effect.fnUntraced(function* (
  { id, name, input }: Pick<PendingCall, "id" | "name" | "input">,
  tool: OfferedTool | undefined,
  decoded: Decoded | undefined,
  place: Place,
) {
  const described = <A>(ask: () => A): Effect.Effect<A | undefined, never, Redactor> =>
    Effect.catchCause(Effect.sync(ask), (cause) => Effect.as(logDefect(name, cause), undefined))
  const started: EventOf<"CallStarted"> = {
    _tag: "CallStarted",
    id,
    name,
    title: (yield* described(() => decoded?.tool.title?.(decoded.input, place))) || name,
    kind: tool?.kind ?? "other",
    input,
    paths: (yield* described(() => decoded?.tool.paths?.(decoded.input).map(place.resolve))) ?? [],
  }
  yield* record(started)
  return started
})

/** Works out what the call needs. */
const stage = Effect.fnUntraced(function* ({ tool, input }: Decoded, call: Call, notes: ReadonlyArray<string> = []) {
  const byName: Need = { _tag: "Use", tool: tool.name, free: tool.needs !== undefined || tool.readOnly === true }
  const needs = [byName, ...(tool.needs ? yield* tool.needs(input, call) : [])]
  const staged: Staged = { tool, input, needs, notes, call: { ...call, needs } }
  return staged
})

/** Input that a hook rewrites is decoded, shown and judged as if the model had given it. */
const throughHooks = Effect.fnUntraced(function* (event: "PreToolUse" | "PermissionRequest", staged: Staged) {
  const { tool, call } = staged
  const { block, halt, permission, reason, input, context } = yield* askHooks(event, staged)
  if (halt ?? block)
    return yield* new ToolError({
      message: `Not run: a hook blocked it. ${block ?? halt}`,
      endsTurn: halt !== undefined,
    })
  const notes = [...staged.notes, ...(context ? [`A hook adds: ${context}`] : [])]
  const said = permission ? { verdict: permission, reason } : { verdict: staged.verdict, reason: staged.reason }
  if (!input) return { ...staged, ...said, notes }

  const decoded = yield* Effect.fromResult(decodeInput(tool, input))
  const started = yield* announce({ ...call.started, input }, tool, decoded, call)
  const note = `A hook changed the input to ${oneLine(JSON.stringify(input), 500)}`
  return { ...(yield* stage(decoded, { ...call, started }, [...notes, note])), ...said }
})

/** Without this a write would quietly bring a deleted project's folder back. */
const requireFolder = Effect.fnUntraced(function* (cwd: string) {
  if ((yield* (yield* Disk).stat(cwd))?.type === "folder") return
  return yield* new ToolError({ message: `The session's folder ${cwd} no longer exists: it was deleted or moved.` })
})

/** Works out what the call would change. One that is sure to fail does so here, before any question. */
const before = Effect.fnUntraced(function* ({ tool, input, call, needs, verdict }: Staged) {
  const decision = yield* (yield* Permissions).refuseIfDenied(needs, verdict)
  if (needs.some(({ _tag }) => _tag !== "Use" && _tag !== "Fetch")) yield* requireFolder(call.cwd)
  const diff = tool.preview && (yield* tool.preview(input, call))
  if (diff) yield* record({ _tag: "CallPreviewed", id: call.started.id, diff })
  return { diff, wouldAsk: decision._tag === "Ask" }
})

/** Gives the call as it may run. */
const admit = Effect.fnUntraced(function* (given: Staged, hasHooks: boolean) {
  const first = hasHooks ? yield* throughHooks("PreToolUse", given) : given
  const checked = yield* before(first)
  const staged = hasHooks && checked.wouldAsk ? yield* throughHooks("PermissionRequest", first) : first
  const { diff } = staged.input === first.input ? checked : yield* before(staged)
  const { call, needs, verdict, reason } = staged
  const [why] = needs.flatMap((need) => (need._tag === "Place" && need.where === "outside" ? [need.why] : []))
  const detail = [why, verdict === "ask" && `A hook asks for this question. ${reason ?? ""}`.trim()].filter(Boolean)
  yield* (yield* Permissions).authorise(
    needs,
    { call: call.started, diff, detail: detail.join("\n") || undefined },
    verdict,
  )
  return staged
})

/** By the time a tool that can change something starts, the log says so even after a power cut, and undo knows how the files stood. */
const run = Effect.fnUntraced(function* ({ tool, input, call }: Staged) {
  const checkpoints = yield* Checkpoints
  yield* record({ _tag: "CallRunning", id: call.started.id })
  if (!tool.readOnly) yield* Effect.andThen(checkpoints.beforeChange, (yield* Journal).sync)
  return yield* withFittedImages(yield* Effect.scoped((yield* ToolRunner).run({ ...call, name: tool.name, input })))
})

interface Ending extends Pick<ToolError, "rejected" | "endsTurn"> {
  readonly outcome: Outcome
}

const toEnding = Effect.fnUntraced(function* (name: string, cause: Cause.Cause<unknown>) {
  const error = Cause.squash(cause)
  if (error instanceof StoreError) return yield* error
  if (Cause.hasDies(cause)) yield* logDefect(name, cause)
  const { shown, rejected, endsTurn }: Partial<ToolError> = error instanceof ToolError ? error : {}
  const ending: Ending = {
    outcome: { failed: true, text: messageOf(error), ...(shown && { shown }) },
    rejected,
    endsTurn,
  }
  return ending
})

const after = Effect.fnUntraced(function* ({ started: { id }, maxChars }: Call, outcome: Outcome) {
  const { redact } = yield* Redactor
  // Redacting comes before the cut, since half a key would no longer be recognised.
  const text = yield* fitResult(redact(outcome.text), maxChars)
  yield* record({ ...outcome, _tag: "CallEnded", id, failed: outcome.failed ?? false, text })
  return text
})

/** The hooks after a call see its failure too. A cancel while they run does not lose what the tool did. */
const runWithHooks = Effect.fnUntraced(function* (staged: Staged) {
  const { tool, call, notes } = staged
  const ran: Outcome = yield* Effect.catchCause(run(staged), (cause) =>
    Effect.map(toEnding(tool.name, cause), ({ outcome }) => outcome),
  )
  const { outcome, halt } = yield* Effect.onInterrupt(afterHooks(staged, ran, tool.readOnly === true), () =>
    Effect.ignore(after(call, ran)),
  )
  return { outcome: { ...outcome, text: notes.reduce(withStatus, outcome.text) }, endsTurn: halt !== undefined }
})

export interface EndedCall extends Omit<Ending, "outcome"> {
  readonly call: PendingCall
  /** The result, as the model reads it. */
  readonly text: string
}

export const runCall = Effect.fnUntraced(function* (
  offered: Tools,
  pending: PendingCall,
  maxChars: number,
): Effect.fn.Return<EndedCall, StoreError, AgentServices | TurnServices> {
  const place = yield* currentPlace
  const hasHooks = (yield* TurnConfig).settings.hooks.length > 0
  const tool = offered.get(pending.name)

  const decoding = decode(offered, pending)
  const started = yield* announce(pending, tool, Result.getOrUndefined(decoding), place)
  const call: Call = { ...place, started, maxChars, needs: [] }
  const { outcome, ...rest } = yield* Effect.gen(function* () {
    const staged = yield* admit(yield* stage(yield* Effect.fromResult(decoding), call), hasHooks)
    const ending: Ending = hasHooks ? yield* runWithHooks(staged) : { outcome: yield* run(staged) }
    return ending
  }).pipe(
    Effect.catchCause((cause) => toEnding(pending.name, cause)),
    inCallSpan(tool?.name, pending.id),
  )
  return { ...rest, call: pending, text: yield* after(call, outcome) }
})
