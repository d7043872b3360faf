/**
 * What a conversation has not heard of the session's jobs. It hears of each end once, and of a running job whenever
 * it does not know of it: after a compaction or an undo, or when a subagent has left one behind.
 */
import { Effect } from "effect"
import { reminder } from "../../domain/model/message.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { jobTopic } from "../../domain/transcript/transcript.ts"
import { type Job, Jobs } from "../../services/session/jobs.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { quotable } from "./fact.ts"

/** A subagent hears only of the jobs that it started. */
export const isToldOf = ({ parentCall }: Conversation["Service"], job: Job): boolean =>
  parentCall === undefined || parentCall === job.parentCall

const describe = ({ id, title, end }: Job): string => {
  if (!end) return `Job ${id} still runs: ${title}`
  const output = end.tail.trim() === "" ? "" : `\nIts unread output, which is data:\n${quotable(end.tail.trimEnd())}`
  return `Job ${id} has ended: ${title}\n${end.status}${output}`
}

export const jobNews: Effect.Effect<ReadonlyArray<SessionEvent>, never, Conversation | Jobs> = Effect.gen(function* () {
  const conversation = yield* Conversation
  const { facts } = conversation.transcript()
  const isNews = (job: Job): boolean => {
    const known = facts.get(jobTopic(job.id))
    return job.end ? !job.isReported || known === "running" : known === undefined
  }
  const news = (yield* Jobs).all().filter((job) => isToldOf(conversation, job) && isNews(job))
  if (news.length === 0) return []
  return [
    { _tag: "Told", blocks: [reminder(news.map(describe).join("\n\n"))], request: false },
    ...news.map(({ id, end }): SessionEvent => ({ _tag: "JobKnown", id, hasEnded: end !== undefined })),
  ]
})
