/** Anthropic's Messages API, as it answers. */
import { type Answer, type Api, frame, OUTPUT_TOKENS, type Provider } from "./api.ts"
import { faultsOf, faultsOfHeaders, signatureFor } from "./messages-rules.ts"

const envelope = (request, { serial, inputTokens, cachedTokens }: Answer) => ({
  id: `msg_${serial}`,
  type: "message",
  role: "assistant",
  model: request.model,
  usage: { input_tokens: inputTokens, cache_read_input_tokens: cachedTokens, output_tokens: OUTPUT_TOKENS },
})

const ending = ({ stop, refusal }: Answer) => ({
  stop_reason: stop,
  stop_details: refusal ? { type: "refusal", category: "general_harms", explanation: refusal } : null,
})

export const messagesApi = (provider: Provider): Api => {
  const signature = (request, { thinking }: Answer) =>
    signatureFor(provider, request, request.messages.length, thinking)

  return {
    requestIdHeader: "request-id",
    callId: (serial) => `toolu_${serial}`,
    faultsOfHeaders,
    faultsOf: (request) => faultsOf(provider, request),
    overflow: (tokens, window) => ({ message: `prompt is too long: ${tokens} tokens > ${window} maximum` }),
    errorBody: ({ type, message, details }, request_id) => ({
      type: "error",
      error: { type, message, details },
      request_id,
    }),

    writer: (request, answer, send) => {
      let index = -1
      let isSpeaking = false
      const event = (type: string, fields = {}) => send(frame({ type, ...fields }, type))
      const open = (content_block: object) => event("content_block_start", { index: ++index, content_block })
      const add = (delta: object) => event("content_block_delta", { index, delta })
      const close = () => event("content_block_stop", { index })

      event("message_start", { message: { ...envelope(request, answer), content: [] } })
      return {
        think: (thinking) => {
          open({ type: "thinking", thinking: "" })
          add({ type: "thinking_delta", thinking })
        },
        endThinking: () => {
          add({ type: "signature_delta", signature: signature(request, answer) })
          close()
        },
        say: (text) => {
          if (!isSpeaking) open({ type: "text", text: "" })
          isSpeaking = true
          add({ type: "text_delta", text })
        },
        endText: close,
        startCall: ({ id, name }) => open({ type: "tool_use", id, name, input: {} }),
        addInput: (partial_json) => add({ type: "input_json_delta", partial_json }),
        endCall: close,
        finish: () => {
          event("message_delta", { delta: ending(answer), usage: { output_tokens: OUTPUT_TOKENS } })
          event("message_stop")
        },
        overload: () => event("error", { error: { type: "overloaded_error", message: "Overloaded" } }),
      }
    },

    wholeBody: (request, answer, text) => ({
      ...envelope(request, answer),
      ...ending(answer),
      content: [
        ...(answer.thinking
          ? [{ type: "thinking", thinking: answer.thinking, signature: signature(request, answer) }]
          : []),
        { type: "text", text },
        ...answer.calls.map(({ id, name, json }) => ({ type: "tool_use", id, name, input: JSON.parse(json) })),
      ],
    }),

    results: ({ messages }) =>
      messages
        .flatMap((message) => message.content)
        .filter((block) => block.type === "tool_result")
        .map((block) => ({
          text: block.content.map((part) => part.text ?? `[${part.type}]`).join("\n"),
          failed: block.is_error === true,
        })),
  }
}
