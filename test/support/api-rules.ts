/** The reasons for which the real Messages API answers 400, as far as a transcript can cause them. */
import { createHash } from "node:crypto"

const withoutMarkers = (key: string, value: unknown) => (key === "cache_control" ? undefined : value)

/** A thinking block is signed together with everything that the model had been sent before it. */
export const signatureFor = (request, upTo: number, thinking: string) => {
  const earlier = request.messages.slice(0, upTo).flatMap((message) => message.content)
  const signed = [request.system, request.tools, earlier.filter((block) => block.type !== "thinking"), thinking]
  return createHash("sha1").update(JSON.stringify(signed, withoutMarkers)).digest("hex")
}

const idsOf = (message, type: string, key: string) =>
  (message?.content ?? []).filter((block) => block.type === type).map((block) => block[key])

function* faultsOfMessage(request, index: number) {
  const { role, content } = request.messages[index]
  if (role !== (index % 2 === 0 ? "user" : "assistant")) yield "roles must alternate, starting with the user"
  if (content.length === 0) yield "content is empty"
  for (const block of content.flatMap((outer) => [outer, ...(outer.type === "tool_result" ? outer.content : [])])) {
    if (block.type === "text" && block.text.trim() === "") yield "a text block is blank"
    if (block.type === "tool_use" && (typeof block.input !== "object" || Array.isArray(block.input)))
      yield "input is not an object"
    if (block.type === "thinking" && block.signature !== signatureFor(request, index, block.thinking))
      yield "invalid signature in thinking block"
  }
  const asked = idsOf(request.messages[index - 1], "tool_use", "id")
  if (idsOf({ content }, "tool_result", "tool_use_id").join() !== asked.join())
    yield "tool results do not match the calls"
  if (content.slice(0, asked.length).some((block) => block.type !== "tool_result")) yield "tool results must come first"
}

/** Everything wrong with a request; empty when the API would take it. */
export const faultsOf = (request): Array<string> => {
  const text = JSON.stringify(request)
  const names = (request.tools ?? []).map((tool) => tool.name)
  const calls = request.messages.flatMap((message) => idsOf(message, "tool_use", "id"))
  const checks: Array<[boolean, string]> = [
    [/(?<!\\)(\\\\)*\\ud[89a-f]/.test(text), "the body has a lone surrogate"],
    [(text.match(/"cache_control":/g)?.length ?? 0) > 4, "there are more than four cache markers"],
    [request.messages.at(-1)?.role !== "user", "the last message is not the user's"],
    [new Set(calls).size !== calls.length, "a call's id is used twice"],
    [
      new Set(names).size !== names.length || names.some((name) => !/^[\w-]{1,64}$/.test(name)),
      "a tool's name is invalid",
    ],
    [
      (request.tools ?? []).some(({ input_schema: s }) => s.type !== "object" || s.anyOf || s.oneOf || s.allOf),
      "a tool's schema is invalid",
    ],
  ]
  return [
    ...checks.filter(([isBroken]) => isBroken).map(([, why]) => why),
    ...request.messages.flatMap((_, index) =>
      [...faultsOfMessage(request, index)].map((why) => `messages.${index}: ${why}`),
    ),
  ]
}
