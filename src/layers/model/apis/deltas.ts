/** The parts of reading a reply that are alike in every API: what is shown as it comes, and what makes a call. */
import { Option, Predicate } from "effect"
import { parseJson } from "../../../domain/json.ts"
import { contextUsed, type Native, NO_USAGE, type ReplyBlock, type Usage } from "../../../domain/model/message.ts"
import type { ModelEvent, ModelStop, Reply } from "../../../services/model-client.ts"

export interface CallDraft {
  readonly type: "call"
  readonly id: string
  readonly name: string
  /** JSON, or the value itself where the server gave that. */
  readonly input: unknown
  readonly native?: Native
}

export interface Ending {
  /** The API's word for why the reply stopped, and ours for it if we have one. */
  readonly reason: string
  readonly stop: ModelStop | undefined
  readonly explanation?: string | null
}

export interface Deltas {
  readonly show: (tag: "Text" | "Thought", delta: string) => void
  readonly announceCall: (id: string, name: string) => void
  /** A count that is missing or zero leaves the earlier one standing. */
  readonly meter: (counts: Partial<Usage>) => void
  readonly finish: (parts: ReadonlyArray<CallDraft | ReplyBlock>, ending: Ending) => Reply
  /** The events since this was last called. */
  readonly drain: () => ReadonlyArray<ModelEvent>
}

const inputOf = ({ input }: CallDraft): unknown => {
  if (!Predicate.isString(input)) return input ?? {}
  return input.trim() === "" ? {} : Option.getOrUndefined(parseJson(input))
}

const counted = (reported: number | undefined, known: number): number => (reported && reported > 0 ? reported : known)

export const makeDeltas = (): Deltas => {
  const events: Array<ModelEvent> = []
  /** The first half of a surrogate pair, held back until the delta that has the second. */
  const half = { Text: "", Thought: "" }
  let usage = NO_USAGE

  const finish: Deltas["finish"] = (parts, { reason, stop, explanation }) => {
    const garbled: Array<string> = []
    const seen = new Set<string>()
    const blocks = parts.flatMap((part): ReadonlyArray<ReplyBlock> => {
      if (part.type !== "call") return [part]
      const input = inputOf(part)
      // Servers and gateways repeat a call in a later event, and it must run only once.
      const identity = JSON.stringify([part.id, part.name, input])
      if (seen.has(identity)) return []
      seen.add(identity)
      const id = part.id || `missing id ${seen.size}`
      if (!Predicate.isObject(input)) garbled.push(id)
      const call = { id, name: part.name || "unnamed", input: Predicate.isObject(input) ? input : {} }
      return [{ type: "tool_use", ...call, ...(part.native && { native: part.native }) }]
    })
    return {
      blocks,
      usage,
      garbled,
      ...(stop ? { stop } : { stop: "end_turn", otherStop: reason }),
      ...(stop === "refusal" && explanation && { notice: `The reply was refused: ${explanation}` }),
    }
  }

  return {
    show: (tag, delta) => {
      const joined = half[tag] + delta
      const text = joined.replace(/[\ud800-\udbff]$/, "")
      half[tag] = joined.slice(text.length)
      if (text !== "") events.push({ _tag: tag, text })
    },
    announceCall: (id, name) => void events.push({ _tag: "Text", text: "", calling: { id, name } }),
    meter: ({ input, output, cacheRead, cacheWrite }) => {
      usage = {
        input: counted(input, usage.input),
        output: counted(output, usage.output),
        cacheRead: counted(cacheRead, usage.cacheRead),
        cacheWrite: counted(cacheWrite, usage.cacheWrite),
      }
      if (contextUsed(usage) + usage.output > 0) events.push({ _tag: "Text", text: "", usage })
    },
    finish,
    drain: () => events.splice(0),
  }
}
