/**
 * The log as the model reads it. Any sequence of events, however cut or damaged, projects to messages that
 * the API accepts, and a later projection extends an earlier one unless an event says otherwise.
 */
import { HashMap } from "effect"
import { contextUsed, reminder, textBlock } from "../model/message.ts"
import { typedIn } from "../prompt.ts"
import type { SessionEvent } from "../session/events.ts"
import { compacted, repaired, withoutResults, withPrefix } from "./rewrites.ts"
import {
  type Awaited,
  emptyTranscript,
  estimate,
  estimateJson,
  jobTopic,
  push,
  settle,
  tell,
  toolResult,
  type Transcript,
} from "./transcript.ts"

const updateCall = (self: Transcript, id: string, change: Partial<Awaited>): Transcript => ({
  ...self,
  awaited: self.awaited.map((call) => (call.id === id ? { ...call, ...change } : call)),
})

export const extendTranscript = (self: Transcript, event: SessionEvent): Transcript => {
  // A subagent's events are in its parent's log for people to see. The parent's model has seen none of them.
  if (event.parentCall !== undefined) return self
  switch (event._tag) {
    case "Prompted": {
      const pastWords = self.typed ? { text: self.typed, earlier: self.pastWords } : self.pastWords
      return { ...settle(self), request: [], typed: "", untold: typedIn(event.prompt), pastWords, tokensAtFailure: 0 }
    }
    case "Steered":
      return { ...self, untold: `${self.untold}\n\n${typedIn(event.prompt)}` }
    case "Withheld":
      return { ...self, untold: "" }
    case "Prefixed":
      return withPrefix(self, event)
    case "Recovered":
      return repaired(self, { drop: "thinking" })
    case "Repaired":
      return repaired(self, event)
    case "Informed":
      return { ...tell(self, [reminder(event.text)]), facts: new Map(self.facts).set(event.topic, event.text) }
    case "JobKnown":
      return { ...self, facts: new Map(self.facts).set(jobTopic(event.id), event.hasEnded ? "ended" : "running") }
    case "Told":
      if (!event.request) return tell(self, event.blocks)
      return {
        ...tell(self, event.blocks),
        request: [...self.request, ...event.blocks],
        typed: self.typed + self.untold,
        untold: "",
      }
    case "Saw":
      return event.digest === undefined
        ? self
        : { ...self, versions: HashMap.set(self.versions, event.path, event.digest) }
    case "CompactionEnded":
      return event.outcome === "failed" ? { ...self, tokensAtFailure: self.tokens } : self
    case "Compacted":
      return compacted(self, event)
    case "Cleared":
      // The versions stay, so that a file that has changed since it was last seen is still not overwritten unread.
      return {
        ...emptyTranscript,
        prefix: self.prefix,
        withheld: self.withheld,
        versions: self.versions,
        tokens: estimateJson(self.prefix),
      }
    case "ResultsDropped":
      return withoutResults(self, event)
    case "ToolsFound":
      return { ...self, found: [...self.found.filter((name) => !event.names.includes(name)), ...event.names] }
    case "Text":
      return { ...self, draft: self.draft + event.text }
    case "Abandoned":
      return { ...self, draft: "" }
    case "Replied": {
      const settled = settle({ ...self, draft: "" })
      const awaited = event.blocks.flatMap((block) => (block.type === "tool_use" ? [{ id: block.id }] : []))
      const history = push(settled.history, "assistant", event.blocks, event.provider)
      return { ...settled, history, awaited, tokens: self.tokens + estimate(event.blocks) }
    }
    case "Metered": {
      // Some compatible servers count no tokens, and then the estimate stands.
      if (event.window === undefined || contextUsed(event.usage) === 0) return self
      const floor = self.floor ?? contextUsed(event.usage) - estimate(self.request)
      const tokens = contextUsed(event.usage) + event.usage.output
      return { ...self, floor, tokens, measured: tokens }
    }
    case "CallStarted":
      return updateCall(self, event.id, { started: true })
    case "CallEnded": {
      if (!self.awaited.some((call) => call.id === event.id)) return self
      const blocks = [textBlock(event.text), ...(event.images ?? []), ...(event.documents ?? [])]
      const answered = updateCall(self, event.id, { result: toolResult(event.id, event.failed, blocks) })
      return { ...answered, tokens: self.tokens + estimate(blocks) }
    }
    default:
      return self
  }
}
