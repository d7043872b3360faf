/** Runs a reply's calls in order, until the user rejects a change. Neighbours that change nothing run side by side. */
import { Array as Arr, Effect } from "effect"
import { MAX_PARALLEL_CALLS } from "../../domain/limits.ts"
import type { StoreError } from "../../services/session-store.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import type { PendingCall, Step } from "../model/next-reply.ts"
import { type EndedCall, runCall } from "./call.ts"
import { resultChars } from "./long-results.ts"
import { offeredTools } from "./offered-tools.ts"

const AFTER_REJECTION = {
  message: "Not run: the user rejected an earlier change in this reply, and this one may depend on it.",
  shown: "Not run, since an earlier change was rejected.",
}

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
  const maxChars = resultChars(window)
  const isReadOnly = ({ name }: PendingCall): boolean => offered.get(name)?.readOnly === true
  const ended: Array<EndedCall> = []
  const whyNot = (call: PendingCall): PendingCall["void"] => {
    if (ended.some(({ endsTurn }) => endsTurn)) return { message: "Not run: a hook ended the turn." }
    // A subagent runs beside others, yet it can change anything.
    const mayChange = !isReadOnly(call) || call.name === "task"
    return mayChange && ended.some((one) => one.rejected && !isReadOnly(one.call)) ? AFTER_REJECTION : call.void
  }
  for (const group of Arr.groupWith(calls, (a, b) => isReadOnly(a) && isReadOnly(b))) {
    const concurrency = Math.min(group.length, MAX_PARALLEL_CALLS)
    const start = (call: PendingCall): ReturnType<typeof runCall> =>
      runCall(offered, { ...call, void: whyNot(call) }, maxChars)
    ended.push(...(yield* Effect.forEach(group, start, { concurrency })))
  }
  return ended
})
