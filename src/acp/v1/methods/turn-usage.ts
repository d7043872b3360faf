/** The tokens of one turn, with those of its subagents and summaries, for the response to its prompt. */
import { contextUsed, type Usage } from "../../../domain/model/message.ts"
import type { SessionEvent } from "../../../domain/session/events.ts"
import type { TurnUsage } from "../wire.ts"

/** Undefined if the turn made no request that was counted. */
export const turnUsage = (events: ReadonlyArray<SessionEvent>, turnId: string): TurnUsage | undefined => {
  const requests = events.flatMap((event) => (event._tag === "Metered" && event.turnId === turnId ? event.usage : []))
  if (requests.length === 0) return undefined
  const sum = (part: (usage: Usage) => number): number =>
    Math.round(requests.reduce((total, usage) => total + part(usage), 0))
  return {
    totalTokens: sum((usage) => contextUsed(usage) + usage.output),
    inputTokens: sum(({ input }) => input),
    outputTokens: sum(({ output }) => output),
    cachedReadTokens: sum(({ cacheRead }) => cacheRead),
    cachedWriteTokens: sum(({ cacheWrite }) => cacheWrite),
  }
}
