/** OpenAI's Responses API, as it answers. */
import { type Answer, type Api, type Call, frame, halves, OUTPUT_TOKENS, type Provider } from "./api.ts"
import { errorBody, faultsOfHeaders, textOf } from "./openai.ts"
import { canReason, ENCRYPTED, encryptedContent, faultsOf, itemId } from "./responses-rules.ts"

const INCOMPLETE = { max_tokens: "max_output_tokens", refusal: "content_filter" }

/** A model that declines in words completes its response. Only a filter leaves it incomplete. */
const whyIncomplete = ({ stop, refusal }: Answer) => (refusal ? undefined : INCOMPLETE[stop])

const envelope = ({ model }, { serial }: Answer) => ({
  id: `resp_${serial}`,
  object: "response",
  created_at: 1,
  model,
  status: "in_progress",
  error: null,
  incomplete_details: null,
  output: [],
  usage: null,
})

const finished = (request, answer: Answer, output: Array<object>) => {
  const reason = whyIncomplete(answer)
  const input_tokens = answer.inputTokens + answer.cachedTokens
  return {
    ...envelope(request, answer),
    ...(reason ? { status: "incomplete", incomplete_details: { reason } } : { status: "completed" }),
    output,
    usage: {
      input_tokens,
      input_tokens_details: { cached_tokens: answer.cachedTokens, cache_write_tokens: 0 },
      output_tokens: OUTPUT_TOKENS,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input_tokens + OUTPUT_TOKENS,
    },
  }
}

/** A reply's items as they are when whole. Reasoning is summarised, and sealed, only on request. */
const itemsOf = (provider: Provider, request, answer: Answer) => {
  const reasons = Boolean(answer.thinking) && canReason(request.model)
  const head = (type: string, place = 0) => ({ id: itemId(type, answer.serial, place, reasons), type })
  const message = (place: number, part: object) => ({
    ...head("message", place),
    role: "assistant",
    status: "completed",
    phase: answer.calls.length > 0 ? "commentary" : "final_answer",
    content: [part],
  })
  return {
    reasoning: reasons && {
      ...head("reasoning"),
      summary: request.reasoning?.summary ? [{ type: "summary_text", text: answer.thinking }] : [],
      ...(request.include?.includes(ENCRYPTED) && { encrypted_content: encryptedContent(provider, request.model) }),
    },
    message: (text: string) => message(0, { type: "output_text", text, annotations: [], logprobs: [] }),
    refusal: answer.refusal && message(1, { type: "refusal", refusal: answer.refusal }),
    call: (call: Call) => ({
      ...head("function_call", answer.calls.indexOf(call)),
      status: whyIncomplete(answer) && call === answer.calls.at(-1) ? "incomplete" : "completed",
      call_id: call.id,
      name: call.name,
      arguments: call.json,
    }),
  }
}

export const responsesApi = (provider: Provider): Api => ({
  requestIdHeader: "x-request-id",
  callId: (serial) => `call_${serial}`,
  faultsOfHeaders,
  faultsOf: (request) => faultsOf(provider, request),
  overflow: () => ({
    message: "Your input exceeds the context window of this model. Please adjust your input and try again.",
    param: "input",
    code: "context_length_exceeded",
  }),
  errorBody,

  writer: (request, answer, send) => {
    const items = itemsOf(provider, request, answer)
    const output = []
    let [sequence, item_id, text] = [0, "", undefined]
    const event = (name: string, fields: object) =>
      send(frame({ type: `response.${name}`, sequence_number: sequence++, ...fields }, `response.${name}`))
    const within = (name: string, fields: object) => event(name, { item_id, output_index: output.length, ...fields })
    const open = (item, blanks: object) => {
      item_id = item.id
      event("output_item.added", { output_index: output.length, item: { ...item, ...blanks } })
    }
    const close = (item: object) => event("output_item.done", { output_index: output.push(item) - 1, item })
    const openMessage = (item, blanks: object) => {
      open(item, { status: "in_progress", content: [] })
      within("content_part.added", { content_index: 0, part: { ...item.content[0], ...blanks } })
    }
    const closeMessage = (item) => {
      within("content_part.done", { content_index: 0, part: item.content[0] })
      close(item)
    }

    for (const name of ["created", "in_progress"]) event(name, { response: envelope(request, answer) })
    return {
      think: () => {
        if (!items.reasoning) return
        open(items.reasoning, { summary: [], encrypted_content: undefined })
        for (const part of items.reasoning.summary) {
          within("reasoning_summary_part.added", { summary_index: 0, part: { ...part, text: "" } })
          for (const delta of halves(part.text)) within("reasoning_summary_text.delta", { summary_index: 0, delta })
        }
      },
      endThinking: () => {
        if (!items.reasoning) return
        for (const part of items.reasoning.summary) {
          within("reasoning_summary_text.done", { summary_index: 0, text: part.text })
          within("reasoning_summary_part.done", { summary_index: 0, part })
        }
        close(items.reasoning)
      },
      say: (delta) => {
        if (text === undefined) openMessage(items.message(""), {})
        text = (text ?? "") + delta
        within("output_text.delta", { content_index: 0, delta, logprobs: [] })
      },
      endText: () => {
        within("output_text.done", { content_index: 0, text, logprobs: [] })
        closeMessage(items.message(text))
      },
      startCall: (call) => open(items.call(call), { status: "in_progress", arguments: "" }),
      addInput: (delta) => within("function_call_arguments.delta", { delta }),
      endCall: (call) => {
        within("function_call_arguments.done", { name: call.name, arguments: call.json })
        close(items.call(call))
      },
      finish: () => {
        if (items.refusal) {
          openMessage(items.refusal, { refusal: "" })
          for (const delta of halves(answer.refusal)) within("refusal.delta", { content_index: 0, delta })
          within("refusal.done", { content_index: 0, refusal: answer.refusal })
          closeMessage(items.refusal)
        }
        const response = finished(request, answer, output)
        event(response.status, { response })
      },
      overload: () => {
        const error = { code: "server_error", message: "Overloaded" }
        event("failed", { response: { ...envelope(request, answer), status: "failed", error } })
      },
    }
  },

  wholeBody: (request, answer, text) => {
    const { reasoning, message, call, refusal } = itemsOf(provider, request, answer)
    const output = [reasoning, text && message(text), ...answer.calls.map(call), refusal]
    return finished(request, answer, output.filter(Boolean))
  },

  results: ({ input }) =>
    input.filter(({ type }) => type === "function_call_output").map(({ output }) => ({ text: textOf(output) })),
})
