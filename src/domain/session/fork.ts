/** The log of a fork: its source's finished turns, and what makes it a session of its own. */
import type { Moment } from "../undo/timeline.ts"
import { type EventOf, LOG_FORMAT, type SessionEvent } from "./events.ts"
import { advance, initialState, type SessionState } from "./state.ts"

export interface ForkOptions {
  /** How many of the turns that `/undo` could take back are left out. */
  readonly back?: number | undefined
  /** By default the source's. */
  readonly cwd?: string | undefined
  readonly title?: string | undefined
}

/** Where the shared past ends: before a running turn, and before `back` more. */
const endOfPast = (events: ReadonlyArray<SessionEvent>, back: number): number => {
  const starts = new Map<Moment | undefined, number>()
  let state = initialState
  for (const [index, event] of events.entries()) {
    state = advance(state, event)
    if (event._tag === "Prompted") starts.set(state.turn?.before, index)
  }
  let end = state.turn ? events.findLastIndex(({ _tag }) => _tag === "Prompted") : events.length
  for (let turns = state.timeline.done, left = back; turns && left > 0; turns = turns.rest, left--)
    end = starts.get(turns.top.before) ?? end
  return end
}

const inFork = (event: SessionEvent): ReadonlyArray<SessionEvent> => {
  switch (event._tag) {
    case "Opened":
      return [{ ...event, format: LOG_FORMAT }]
    // The damaged records stay behind, and this is all that the model saw of them.
    case "Recovered":
      return [{ _tag: "Repaired", drop: "thinking" }]
    case "Titled":
    case "Unknown":
      return []
    default:
      return [event]
  }
}

const ELSEWHERE = "It stayed with the session that this one was forked from, and cannot be reached from here."

export interface Fork {
  readonly events: ReadonlyArray<SessionEvent>
  readonly heading: { readonly cwd: string; readonly title: string }
}

export const forkOf = (
  events: ReadonlyArray<SessionEvent>,
  source: SessionState & { readonly cwd: string },
  { back = 0, cwd = source.cwd, title = `${source.title ?? "Untitled"} (fork)` }: ForkOptions,
): Fork => {
  const past = events.slice(0, endOfPast(events, back)).flatMap(inFork)
  const ended = new Set(past.flatMap((event) => (event._tag === "JobEnded" ? event.id : [])))
  const running = past.filter(
    (event): event is EventOf<"JobStarted"> => event._tag === "JobStarted" && !ended.has(event.id),
  )
  const opened: SessionEvent = { _tag: "Opened", format: LOG_FORMAT, cwd }
  return {
    heading: { cwd, title },
    events: [
      // A list reads a log's first folder and title, and a session its last.
      opened,
      { _tag: "Titled", title },
      ...past,
      opened,
      { _tag: "Configured", options: source.options, modeChanged: false },
      ...running.map(({ id }): SessionEvent => ({ _tag: "JobEnded", id, status: ELSEWHERE, tail: "" })),
    ],
  }
}
