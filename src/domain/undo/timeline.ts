/** The turns that can be taken back, and those that have been. */
import type { PlanEntry } from "../session/events.ts"
import type { Transcript } from "../transcript/transcript.ts"
import type { Changes } from "./changes.ts"

/** All that a turn moves on, and that taking it back restores. */
export interface Moment {
  readonly transcript: Transcript
  readonly plan: ReadonlyArray<PlanEntry>
}

export interface PastTurn {
  readonly id: string | undefined
  /** The session's folder at the time. */
  readonly cwd: string | undefined
  readonly title: string
  readonly before: Moment
  readonly after: Moment
  readonly changes: Changes
}

export type Stack = { readonly top: PastTurn; readonly rest: Stack } | undefined

export interface Timeline {
  readonly done: Stack
  readonly undone: Stack
}

export const EMPTY_TIMELINE: Timeline = { done: undefined, undone: undefined }

/** After a new turn, the turns that were undone can no longer be redone. */
export const withTurn = ({ done }: Timeline, top: PastTurn): Timeline => ({
  done: { top, rest: done },
  undone: undefined,
})

/** With the changes of the latest turn, which can be known only after its end. */
export const withChanges = (timeline: Timeline, turnId: string | undefined, changes: Changes): Timeline => {
  const { done } = timeline
  return done && done.top.id === turnId ? { ...timeline, done: { ...done, top: { ...done.top, changes } } } : timeline
}

/** The timeline one turn back or forward, and the moment that leads to. Undefined at its end. */
export const travel = (
  { done, undone }: Timeline,
  to: "back" | "forward",
): (Moment & { readonly timeline: Timeline }) | undefined =>
  to === "back"
    ? done && { ...done.top.before, timeline: { done: done.rest, undone: { top: done.top, rest: undone } } }
    : undone && { ...undone.top.after, timeline: { done: { top: undone.top, rest: done }, undone: undone.rest } }
