/** A session's compactions as entries of their own. Each that starts also ends, even if its process was killed. */
import type { EventOf } from "../../../domain/session/events.ts"
import type { CompactionUpdate } from "../wire.ts"

type CompactionEvent = EventOf<"CompactionStarted" | "Compacted" | "CompactionEnded" | "TurnEnded">

/** It must see all of these events from the log's start, since a compaction's id is its number. */
export const compactionProjector = (): ((event: CompactionEvent) => ReadonlyArray<CompactionUpdate>) => {
  let started = 0
  let isOpen = false
  let summary: CompactionUpdate["summary"]

  const report = (status: CompactionUpdate["status"]): ReadonlyArray<CompactionUpdate> => {
    isOpen = status === "in_progress"
    return [{ sessionUpdate: "compaction_update", compactionId: `compaction-${started}`, status, summary }]
  }

  return (event) => {
    if (event.parentCall !== undefined) return []
    switch (event._tag) {
      case "CompactionStarted":
        started++
        summary = undefined
        return report("in_progress")
      case "Compacted":
        summary = [{ type: "text", text: event.summary }]
        return []
      case "CompactionEnded":
        return isOpen ? report(event.outcome === "done" ? "completed" : event.outcome) : []
      case "TurnEnded":
        return isOpen ? report(summary ? "completed" : "cancelled") : []
    }
  }
}
