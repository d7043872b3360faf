/**
 * One tool call, as a pipeline: decode, before, authorise, run, after. A stage that fails skips those up to `after`.
 * A tool's failure, even a defect, is a result for the model. Only a log that cannot be written ends the turn.
 */
import { Array as Arr, Cause, Effect, Result, Schema } from "effect"
import { clamp } from "effect/Number"
import {
  MAX_PARALLEL_CALLS,
  MAX_RESULT_CHARS,
  MIN_RESULT_CHARS,
  RESULT_CHARS_PER_WINDOW_TOKEN,
} from "../../domain/limits.ts"
import { asIntended } from "../../domain/model/tool-input.ts"
import { absolute } from "../../domain/path.ts"
import type { Need } from "../../domain/permissions/rules.ts"
import type { EventOf } from "../../domain/session/events.ts"
import { messageOf, oneLine } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import { StoreError } from "../../services/session-store.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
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
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { withFittedImages } from "../context/media.ts"
import type { PendingCall, Step } from "../model/next-reply.ts"
import { inCallSpan } from "../spans.ts"
import { fitResult } from "./long-results.ts"
import { offeredTools, schemaOf } from "./offered-tools.ts"

type Tools = ReadonlyMap<string, OfferedTool>

interface Decoded {
  readonly tool: OfferedTool
  readonly input: unknown
}

const decode = (offered: Tools, call: PendingCall): Result.Result<Decoded, ToolError> => {
  const tool = offered.get(call.name)
  const refusal = (message: string): ToolError => new ToolError({ message })
  if (call.void !== undefined) return Result.fail(refusal(call.void))
  if (tool === undefined) {
    const names = oneLine([...offered.keys()].join(", "), 500)
    return Result.fail(refusal(`There is no tool named ${call.name}. There are: ${names}.`))
  }
  return Result.mapBoth(Schema.decodeUnknownResult(tool.input)(asIntended(schemaOf(tool), call.input)), {
    onSuccess: (input) => ({ tool, input }),
    onFailure: (error) => refusal(`Invalid input for ${tool.name}: ${oneLine(error.message, 500)}`),
  })
}

/** The card that front ends show, even for a call that could not be decoded. */
const announce = (
  call: PendingCall,
  tool: OfferedTool | undefined,
  decoded: Decoded | undefined,
  place: Place,
): EventOf<"CallStarted"> => ({
  _tag: "CallStarted",
  id: call.id,
  name: call.name,
  title: (decoded && Result.getOrUndefined(Result.try(() => decoded.tool.title?.(decoded.input, place)))) || call.name,
  kind: tool?.kind ?? "other",
  input: call.input,
  paths: decoded?.tool.paths?.(decoded.input).map(place.resolve) ?? [],
})

/** Without this a write would quietly bring a deleted project's folder back. */
const requireFolder = Effect.fnUntraced(function* (cwd: string) {
  if ((yield* (yield* Disk).stat(cwd))?.type === "folder") return
  return yield* new ToolError({ message: `The session's folder ${cwd} no longer exists: it was deleted or moved.` })
})

/** Works out what the call needs and what it would change. One that is sure to fail does so here, before any question. */
const before = Effect.fnUntraced(function* ({ tool, input }: Decoded, call: Call) {
  const byName: Need = { _tag: "Use", tool: tool.name, free: tool.needs !== undefined || tool.readOnly === true }
  const needs = [byName, ...(tool.needs ? yield* tool.needs(input, call) : [])]
  yield* (yield* Permissions).refuseIfDenied(needs)
  if (needs.some(({ _tag }) => _tag !== "Use" && _tag !== "Fetch")) yield* requireFolder(call.cwd)
  const diff = tool.preview && (yield* tool.preview(input, call))
  if (diff) yield* record({ _tag: "CallPreviewed", id: call.started.id, diff })
  return { needs, diff }
})

/** By the time a tool that can change something starts, the log says so even after a power cut, and undo knows how the files stood. */
const run = Effect.fnUntraced(function* ({ tool, input }: Decoded, call: Call) {
  const checkpoints = yield* Checkpoints
  yield* record({ _tag: "CallRunning", id: call.started.id })
  if (!tool.readOnly) yield* Effect.andThen(checkpoints.beforeChange, (yield* Journal).sync)
  return yield* withFittedImages(yield* Effect.scoped((yield* ToolRunner).run({ ...call, name: tool.name, input })))
})

type Ending = Outcome & { readonly rejected?: boolean | undefined }

const toOutcome = Effect.fnUntraced(function* (name: string, cause: Cause.Cause<unknown>) {
  const { redact } = yield* Redactor
  const error = Cause.squash(cause)
  if (error instanceof StoreError) return yield* error
  if (Cause.hasDies(cause)) yield* Effect.logError(`The tool ${name} has a defect.`, redact(Cause.pretty(cause)))
  return { failed: true, text: messageOf(error), rejected: error instanceof ToolError && error.rejected }
})

const after = Effect.fnUntraced(function* ({ started: { id }, maxChars }: Call, outcome: Outcome) {
  const { redact } = yield* Redactor
  // Redacting comes before the cut, since half a key would no longer be recognised.
  const text = yield* fitResult(redact(outcome.text), maxChars)
  yield* record({ ...outcome, _tag: "CallEnded", id, failed: outcome.failed ?? false, text })
  return text
})

export interface EndedCall {
  readonly call: PendingCall
  /** The result, as the model reads it. */
  readonly text: string
  readonly wasRejected: boolean
}

const runCall = Effect.fnUntraced(function* (
  offered: Tools,
  pending: PendingCall,
  maxChars: number,
): Effect.fn.Return<EndedCall, StoreError, AgentServices | TurnServices> {
  const { cwd } = yield* CurrentSession
  const { home } = yield* Host
  const permissions = yield* Permissions
  const place: Place = { cwd, resolve: (path) => absolute(path, cwd, home) }
  const tool = offered.get(pending.name)

  const decoding = decode(offered, pending)
  const started = announce(pending, tool, Result.getOrUndefined(decoding), place)
  const call: Call = { ...place, started, maxChars, needs: [] }
  yield* record(started)
  const ending = yield* Effect.gen(function* () {
    const decoded = yield* Effect.fromResult(decoding)
    const { needs, diff } = yield* before(decoded, call)
    const [detail] = needs.flatMap((need) => (need._tag === "Place" && need.where === "outside" ? [need.why] : []))
    yield* permissions.authorise(needs, { call: started, diff, detail })
    return yield* run(decoded, { ...call, needs })
  }).pipe(
    Effect.catchCause((cause) => toOutcome(pending.name, cause)),
    inCallSpan(tool?.name, pending.id),
  )
  const { rejected = false, ...outcome }: Ending = ending
  return { call: pending, text: yield* after(call, outcome), wasRejected: rejected }
})

const AFTER_REJECTION = "Not run: the user rejected an earlier change in this reply, and this one may depend on it."

/** Runs a reply's calls in order, until the user rejects a change. Neighbours that change nothing run side by side. */
export const runCalls = Effect.fnUntraced(function* ({
  calls,
  window,
}: Pick<Step, "calls" | "window">): Effect.fn.Return<
  ReadonlyArray<EndedCall>,
  StoreError,
  AgentServices | TurnServices
> {
  if (!Arr.isReadonlyArrayNonEmpty(calls)) return []
  const offered = yield* offeredTools
  const maxChars = clamp(Math.round(window * RESULT_CHARS_PER_WINDOW_TOKEN), {
    minimum: MIN_RESULT_CHARS,
    maximum: MAX_RESULT_CHARS,
  })
  const isReadOnly = ({ name }: PendingCall): boolean => offered.get(name)?.readOnly === true
  // A subagent runs beside others, yet it can change anything.
  const mayChange = (call: PendingCall): boolean => !isReadOnly(call) || call.name === "task"
  const ended: Array<EndedCall> = []
  for (const group of Arr.groupWith(calls, (a, b) => isReadOnly(a) && isReadOnly(b))) {
    const concurrency = Math.min(group.length, MAX_PARALLEL_CALLS)
    const isOff = ended.some(({ call, wasRejected }) => wasRejected && !isReadOnly(call))
    const start = (call: PendingCall): ReturnType<typeof runCall> =>
      runCall(offered, isOff && mayChange(call) ? { ...call, void: AFTER_REJECTION } : call, maxChars)
    ended.push(...(yield* Effect.forEach(group, start, { concurrency })))
  }
  return ended
})
