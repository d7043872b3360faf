/** The order of the session list, and what an entry takes from a log. */
import { Order } from "effect"
import { titleOf } from "../prompt.ts"
import type { SessionEvent } from "./events.ts"

export interface Dated {
  readonly id: string
  readonly updatedMs: number
}

const newestFirst = (a: Dated, b: Dated): number => b.updatedMs - a.updatedMs || Order.String(a.id, b.id)

/** In order, from just past `after`. */
export const listOrder = <A extends Dated>(all: ReadonlyArray<A>, after: Dated | undefined): ReadonlyArray<A> =>
  all.filter((item) => after === undefined || newestFirst(after, item) < 0).toSorted(newestFirst)

interface Heading {
  readonly cwd: string | undefined
  /** Absent for a session that has had no prompt. */
  readonly title: string | undefined
}

/** The first prompt stands in for a title whose record is damaged. */
export const titleIn = (event: SessionEvent | undefined): string | undefined => {
  if (event?._tag === "Titled") return event.title
  return event?._tag === "Prompted" ? titleOf(event.prompt) : undefined
}

export const headingOf = (events: ReadonlyArray<SessionEvent>): Heading => ({
  cwd: events.find((event) => event._tag === "Opened")?.cwd,
  title: titleIn(events.find((event) => titleIn(event) !== undefined)),
})
