/** One tool call from announcement to outcome. A tool's failure, even a defect, is a result for the model. */
import { Cause, Effect, Result, Schema } from "effect"
import { MAX_RESULT_CHARS } from "../../domain/limits.ts"
import { asIntended } from "../../domain/model/tool-input.ts"
import { absolute, dirname } from "../../domain/path.ts"
import { NO_CHANGES } from "../../domain/session/changes.ts"
import type { EventOf } from "../../domain/session/events.ts"
import { clip, messageOf, oneLine } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import { StoreError } from "../../services/session-store.ts"
import { ToolError } from "../../services/tool-error.ts"
import type { AgentServices, Call, Outcome, PendingCall, Place, Tool } from "../../services/tool-runner.ts"
import { Turn } from "../../services/turn.ts"
import { authorise, refuseIfDenied } from "../permissions/permissions.ts"
import { schemaOf } from "./tool-schema.ts"

/** Stands until the turn's end records what it really changed. */
const UNFINISHED: EventOf<"Changed"> = {
  _tag: "Changed",
  changes: { ...NO_CHANGES, unknown: "the process stopped before the turn's changes were recorded" },
}

interface Decoded {
  readonly tool: Tool
  readonly input: unknown
}

const decode = (offered: ReadonlyMap<string, Tool>, call: PendingCall): Result.Result<Decoded, string> => {
  const tool = offered.get(call.name)
  if (call.void !== undefined) return Result.fail(call.void)
  if (tool === undefined)
    return Result.fail(
      `There is no tool named ${call.name}. There are: ${oneLine([...offered.keys()].join(", "), 500)}.`,
    )
  const given = asIntended(schemaOf(tool), call.input)
  return Result.mapBoth(Schema.decodeUnknownResult(tool.input)(given), {
    onSuccess: (input) => ({ tool, input }),
    onFailure: (error) => `Invalid input for ${tool.name}: ${oneLine(error.message, 500)}`,
  })
}

const announce = (
  call: PendingCall,
  tool: Tool | undefined,
  decoded: Decoded | undefined,
  place: Place,
): EventOf<"CallStarted"> => ({
  _tag: "CallStarted",
  id: call.id,
  name: call.name,
  title: (decoded && Result.getOrUndefined(Result.try(() => decoded.tool.title(decoded.input, place)))) || call.name,
  kind: tool?.kind ?? "other",
  input: call.input,
  paths: decoded?.tool.paths?.(decoded.input).map(place.resolve) ?? [],
})

/** Without this a write would quietly bring a deleted project's folder back. */
const requireFolder = Effect.fnUntraced(function* (cwd: string) {
  if ((yield* (yield* Disk).stat(cwd))?.type === "folder") return
  return yield* new ToolError({ message: `The session's folder ${cwd} no longer exists: it was deleted or moved.` })
})

const execute = Effect.fnUntraced(function* ({ tool, input }: Decoded, call: Call) {
  const turn = yield* Turn
  const { id, paths } = call.started
  const needs = [
    { _tag: "Use", tool: tool.name, free: true } as const,
    ...(tool.needs ? yield* tool.needs(input, call) : []),
  ]
  yield* refuseIfDenied(needs)
  if (needs.some(({ _tag }) => _tag !== "Use" && _tag !== "Fetch")) yield* requireFolder(call.cwd)
  const diff = tool.preview && (yield* tool.preview(input, call))
  if (diff) yield* turn.record([{ _tag: "CallPreviewed", id, diff }])
  yield* authorise(needs, { call: call.started, diff })

  yield* turn.record([{ _tag: "CallRunning", id }])
  if (!tool.readOnly && (yield* turn.session.camera.beforeChange(turn.policy().roots))) yield* turn.record([UNFINISHED])
  yield* turn.session.journal.sync
  const outcome = yield* tool.run(input, call)
  for (const path of paths) turn.trail.folders.add(dirname(path))
  return outcome
})

export const runCall = Effect.fnUntraced(function* (
  offered: ReadonlyMap<string, Tool>,
  pending: PendingCall,
): Effect.fn.Return<void, StoreError, AgentServices | Turn> {
  const [turn, { home }, { redact }] = [yield* Turn, yield* Host, yield* Redactor]
  const { cwd } = turn.session
  const place: Place = { cwd, resolve: (path) => absolute(path, cwd, home) }
  const decoded = decode(offered, pending)
  const started = announce(pending, offered.get(pending.name), Result.getOrUndefined(decoded), place)
  yield* turn.record([started])

  const attempt = Result.isSuccess(decoded)
    ? execute(decoded.success, { ...place, started })
    : Effect.fail(new ToolError({ message: decoded.failure }))
  const outcome = yield* Effect.catchCause(attempt, (cause): Effect.Effect<Outcome, StoreError> => {
    const error = Cause.squash(cause)
    if (error instanceof StoreError) return Effect.fail(error)
    return Effect.succeed({ failed: true, text: messageOf(error) })
  })
  // Redacting comes before the cut, since half a key would no longer be recognised.
  const text = clip(redact(outcome.text), MAX_RESULT_CHARS, "Ask for less at a time to see the rest.")
  yield* turn.record([{ ...outcome, _tag: "CallEnded", id: pending.id, failed: outcome.failed ?? false, text }])
})
