/** What a conversation has done, from the log, for when its own history can no longer say. */
import type { SessionEvent } from "../../domain/session/events.ts"
import { readablePath } from "../../domain/undo/changes.ts"
import type { Journal } from "../../services/session/journal.ts"

const writtenIn = (events: ReadonlyArray<SessionEvent>): ReadonlyArray<string> =>
  events.flatMap((event) => (event._tag === "CallEnded" && event.diff ? [event.diff.path] : []))

/** The events of the running turn: all of them, or those of one subagent. */
export const turnEvents = (
  { events }: Journal["Service"],
  parentCall: string | undefined,
): ReadonlyArray<SessionEvent> =>
  events
    .slice(events.findLastIndex(({ _tag }) => _tag === "Prompted"))
    .filter((event) => parentCall === undefined || event.parentCall === parentCall)

/** The latest first. What a command changed is known only once its turn has ended. */
export const changedFiles = (journal: Journal["Service"], parentCall: string | undefined): ReadonlyArray<string> => {
  const paths = new Set(writtenIn(turnEvents(journal, parentCall)).toReversed())
  if (parentCall === undefined)
    for (let turns = journal.state().timeline.done; turns; turns = turns.rest)
      for (const { path } of turns.top.changes.files) paths.add(readablePath(path))
  return [...paths]
}
