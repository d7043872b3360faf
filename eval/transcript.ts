/** A run as Markdown, for reading where a model stumbled. */
import type { SessionUpdate } from "@agentclientprotocol/sdk"
import { fenced } from "../src/domain/markdown/format.ts"
import { clip } from "../src/domain/text.ts"

const MAX_RESULT_CHARS = 2000

type Call = Omit<Extract<SessionUpdate, { sessionUpdate: "tool_call_update" }>, "sessionUpdate">

/** Each tool call with all of its updates applied. */
export const callsIn = (updates: ReadonlyArray<SessionUpdate>): ReadonlyMap<string, Call> => {
  const calls = new Map<string, Call>()
  for (const update of updates) {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update")
      calls.set(update.toolCallId, { ...calls.get(update.toolCallId), ...update })
  }
  return calls
}

const showCall = ({ title, status, rawInput, content }: Call): string => {
  const result = (content ?? []).flatMap((part) =>
    part.type === "content" && part.content.type === "text" ? [part.content.text] : [],
  )
  const body = [JSON.stringify(rawInput), clip(result.join("\n"), MAX_RESULT_CHARS)].join("\n\n")
  return `\n\n**${status}:** ${title}\n\n${fenced(body)}\n\n`
}

export const transcriptOf = (prompt: string, updates: ReadonlyArray<SessionUpdate>): string => {
  const calls = callsIn(updates)
  const parts = updates.map((update) => {
    const call = update.sessionUpdate === "tool_call" && calls.get(update.toolCallId)
    if (call) return showCall(call)
    return update.sessionUpdate === "agent_message_chunk" && update.content.type === "text" ? update.content.text : ""
  })
  return `## User\n\n${prompt}\n\n## Agent\n\n${parts.join("").trim()}\n`
}
