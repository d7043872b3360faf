/** The system prompt and the tools. They are stored at the first prompt, and again when the tools or a client's prompt change. */
import { Effect } from "effect"
import { digest } from "../../domain/digest.ts"
import { toJson } from "../../domain/json.ts"
import type { ToolDefinition } from "../../domain/model/message.ts"
import { offerOf } from "../../domain/model/tool-search.ts"
import { Redactor } from "../../services/redactor.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import { SystemPrompt } from "../../services/system-prompt.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { contextWindow } from "../model/context-size.ts"
import { definitionOf, offeredTools } from "../turn/offered-tools.ts"
import { promptFor } from "./system-prompt.ts"

const isSame = (a: ToolDefinition, b: ToolDefinition | undefined): boolean =>
  a.name === b?.name && a.description === b.description && a.input_schema === b.input_schema

/** Gives what to run before each step, which gives the names of the tools that the model has to search for. */
export const makeSettlePrefix = (): Effect.Effect<ReadonlyArray<string>, StoreError, AgentServices | TurnServices> => {
  let settled: ReadonlyArray<ToolDefinition> | undefined
  return Effect.gen(function* () {
    const { agent, transcript } = yield* Conversation
    const { prefix, withheld, found } = transcript()
    const all = [...(yield* offeredTools).values()].map(definitionOf)
    const { shown, onDemand } = offerOf(all, found, yield* contextWindow)
    if (settled?.length === shown.length && shown.every((tool, index) => isSame(tool, settled?.[index])))
      return onDemand

    const { redact } = yield* Redactor
    const asStored = (value: unknown): string => JSON.stringify(toJson(value, redact))
    const tools = withheld.length > 0 ? shown.filter((tool) => !withheld.includes(asStored(tool))) : shown
    const { clientPrompt } = (yield* Journal).state()
    const instructed = clientPrompt && digest(`${clientPrompt.mode} ${clientPrompt.text}`)
    const kept = prefix?.instructed === instructed ? prefix : undefined
    if (JSON.stringify(kept?.tools) !== asStored(tools)) {
      const system = kept?.system ?? (yield* SystemPrompt)(promptFor(agent, clientPrompt))
      yield* record({ _tag: "Prefixed", system, tools, instructed })
    }
    settled = shown
    return onDemand
  })
}
