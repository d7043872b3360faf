/** Chat Completions, as it answers. A provider that is named after a flavour behaves as that one does. */
import { type Answer, type Api, type Call, frame, halves, OUTPUT_TOKENS, type Provider } from "./api.ts"
import { type Flavour, FLAVOURS } from "./chat-flavours.ts"
import { callSignature, faultsOf, reasoningSignature } from "./chat-rules.ts"
import { faultsOfHeaders, textOf } from "./openai.ts"

const FINISH_REASONS = {
  end_turn: "stop",
  tool_use: "tool_calls",
  max_tokens: "length",
  refusal: "content_filter",
}

const DETAIL = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 }

export const chatApi = (provider: Provider): Api => {
  const flavour: Flavour = FLAVOURS[provider.name] ?? FLAVOURS.plain

  const envelope = ({ model }, { serial }: Answer, object: string) => ({
    id: `chatcmpl-${serial}`,
    object,
    created: 1,
    model,
  })
  const usage = ({ inputTokens, cachedTokens }: Answer) => ({
    prompt_tokens: inputTokens + cachedTokens,
    completion_tokens: OUTPUT_TOKENS,
    total_tokens: inputTokens + cachedTokens + OUTPUT_TOKENS,
    ...flavour.cachedTokens(cachedTokens),
  })
  // A model that declines in words stops as it always does. Only a filter has a reason of its own.
  const finishReason = ({ stop, refusal }: Answer) =>
    refusal || (stop === "tool_use" && flavour.stopsAfterCalls) ? "stop" : (FINISH_REASONS[stop] ?? stop)
  const reasoning = (text: string, more = {}) => {
    if (flavour.reasoning !== "reasoning_details") return flavour.reasoning ? { [flavour.reasoning]: text } : {}
    return { reasoning: text || null, reasoning_details: [{ ...DETAIL, text, ...more }] }
  }
  const signature = ({ thinking }: Answer) => ({ signature: reasoningSignature(provider, thinking) })
  const toolCall = ({ model }, answer: Answer, call: Call, json = call.json) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: json },
    ...(flavour.signsCalls &&
      call === answer.calls[0] && {
        extra_content: { google: { thought_signature: callSignature(provider, model, call.name) } },
      }),
  })

  return {
    requestIdHeader: "x-request-id",
    callId: (serial) => (flavour.shortIds ? `c${String(serial).padStart(8, "0")}` : `call_${serial}`),
    faultsOfHeaders,
    faultsOf: (request) => faultsOf(provider, flavour, request),
    overflow: flavour.overflow,
    errorBody: flavour.errorBody,

    writer: (request, answer, send) => {
      let index = -1
      const chunk = (fields: object) => {
        if (flavour.isRouter) send(": OPENROUTER PROCESSING\n\n")
        send(frame({ ...envelope(request, answer, "chat.completion.chunk"), ...fields }))
      }
      const add = (delta: object, finish_reason = null, more = {}) =>
        chunk({ choices: [{ index: 0, delta, finish_reason }], ...more })

      add({ role: "assistant", content: "" })
      return {
        think: (text) => halves(text).forEach((half) => add(reasoning(half))),
        endThinking: () => flavour.reasoning === "reasoning_details" && add(reasoning("", signature(answer))),
        say: (content) => add({ content }),
        endText: () => {},
        startCall: (call) =>
          flavour.wholeCalls || add({ tool_calls: [{ index: ++index, ...toolCall(request, answer, call, "") }] }),
        addInput: (json) => flavour.wholeCalls || add({ tool_calls: [{ index, function: { arguments: json } }] }),
        endCall: (call) => flavour.wholeCalls && add({ tool_calls: [toolCall(request, answer, call)] }),
        finish: () => {
          if (answer.refusal) halves(answer.refusal).forEach((refusal) => add({ refusal }))
          add({}, finishReason(answer), flavour.alwaysCounts ? { usage: usage(answer) } : {})
          if (request.stream_options?.include_usage && !flavour.alwaysCounts)
            chunk({ choices: [], usage: usage(answer) })
          send("data: [DONE]\n\n")
        },
        overload: () => {
          if (!flavour.isRouter) return send(frame({ error: { type: "server_error", message: "Overloaded" } }))
          add({ content: "" }, "error", { error: { code: 502, message: "Overloaded" } })
          send("data: [DONE]\n\n")
        },
      }
    },

    wholeBody: (request, answer, text) => {
      const message = {
        role: "assistant",
        content: text || null,
        refusal: answer.refusal ?? null,
        ...(answer.thinking && reasoning(answer.thinking, signature(answer))),
        ...(answer.calls.length > 0 && { tool_calls: answer.calls.map((call) => toolCall(request, answer, call)) }),
      }
      const choices = [{ index: 0, message, finish_reason: finishReason(answer) }]
      return { ...envelope(request, answer, "chat.completion"), choices, usage: usage(answer) }
    },

    results: ({ messages }) =>
      messages.filter(({ role }) => role === "tool").map(({ content }) => ({ text: textOf(content) })),
  }
}
