/**
 * How servers that speak Chat Completions differ. OpenAI's fields are those that its SDK declares. The rest comes from
 * each provider's documents, and from the errors that its users have published; none of them has been called.
 */
import type { Fault } from "./api.ts"
import { EFFORTS, errorBody, type Path, unknownParameter } from "./openai.ts"

export interface Flavour {
  /** The parameters that it takes, and the fields of an assistant's message. Without a list it ignores strangers. */
  parameters?: string
  assistantFields?: string
  unknownField: (path: Path, role?: string) => Fault
  errorBody: (fault: Fault) => object
  overflow: (tokens: number, window: number) => Fault
  efforts: Array<string>
  /** The field of a delta that holds reasoning. Without one, reasoning is not shown. */
  reasoning?: "reasoning_content" | "reasoning" | "reasoning_details"
  /** An assistant's message with calls must have `reasoning_content`. */
  needsReasoning?: boolean
  /** The first call of a reply is signed in `extra_content`, and the signature must come back. */
  signsCalls?: boolean
  /** Each call comes whole in one delta, with no `index`. */
  wholeCalls?: boolean
  /** `finish_reason` is "stop" even after calls. */
  stopsAfterCalls?: boolean
  /** Ids of calls are nine letters or digits. */
  shortIds?: boolean
  maxIdLength?: number
  refusesUserAfterTool?: boolean
  refusesDeveloper?: boolean
  refusesImages?: boolean
  /** It sends usage without being asked to. */
  alwaysCounts?: boolean
  cachedTokens: (count: number) => object
  /** It sends comments to keep the connection open, and an error in mid-stream as a chunk with a `finish_reason`. */
  isRouter?: boolean
}

const COMMON = "model messages tools tool_choice parallel_tool_calls stream stop temperature top_p response_format n"
const OPENAI = `${COMMON} stream_options max_completion_tokens reasoning_effort store metadata user seed verbosity
  prompt_cache_key prompt_cache_options prompt_cache_retention safety_identifier service_tier frequency_penalty
  presence_penalty logit_bias logprobs top_logprobs modalities audio prediction moderation web_search_options`
const ASSISTANT = "role content name tool_calls"

const openai: Flavour = {
  parameters: OPENAI,
  assistantFields: `${ASSISTANT} refusal audio`,
  unknownField: (path) =>
    path[0] === "max_tokens"
      ? {
          message:
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
          param: "max_tokens",
          code: "unsupported_parameter",
        }
      : unknownParameter(path),
  errorBody,
  overflow: (tokens, window) => ({
    message: `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
    param: "messages",
    code: "context_length_exceeded",
  }),
  efforts: EFFORTS,
  maxIdLength: 40,
  cachedTokens: (cached_tokens) => ({ prompt_tokens_details: { cached_tokens } }),
}

/** No one server: as strict as OpenAI, but it shows its reasoning and takes it back, as llama.cpp and vLLM do. */
const plain: Flavour = {
  ...openai,
  parameters: `${OPENAI} max_tokens`,
  assistantFields: `${ASSISTANT} reasoning_content`,
  reasoning: "reasoning_content",
  refusesDeveloper: true,
}

const gemini: Flavour = {
  ...openai,
  parameters: `${COMMON} stream_options max_tokens max_completion_tokens reasoning_effort extra_body`,
  assistantFields: undefined,
  unknownField: (path) => ({
    message: `Invalid JSON payload received. Unknown name "${path.at(-1)}": Cannot find field.`,
  }),
  errorBody: ({ status, message }) => [
    { error: { code: status, message, status: status === 400 ? "INVALID_ARGUMENT" : "UNAVAILABLE" } },
  ],
  overflow: (tokens, window) => ({
    message: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
  }),
  efforts: ["none", "minimal", "low", "medium", "high"],
  maxIdLength: undefined,
  signsCalls: true,
  wholeCalls: true,
  stopsAfterCalls: true,
}

const deepseek: Flavour = {
  ...plain,
  parameters: undefined,
  assistantFields: undefined,
  overflow: (tokens, window) => ({
    message: `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`,
  }),
  maxIdLength: undefined,
  needsReasoning: true,
  refusesImages: true,
  cachedTokens: (prompt_cache_hit_tokens) => ({ prompt_cache_hit_tokens }),
}

const groq: Flavour = {
  ...openai,
  parameters: `${COMMON} stream_options max_tokens max_completion_tokens reasoning_effort reasoning_format seed user`,
  assistantFields: `${ASSISTANT} reasoning`,
  unknownField: (path, role) => {
    const [place, why] = [`'messages.${path[1]}'`, `property '${path.at(-1)}' is unsupported`]
    return {
      message: role ? `${place} : for 'role:${role}' the following must be satisfied[(${place} : ${why})]` : why,
    }
  },
  overflow: () => ({
    message: "Please reduce the length of the messages or completion.",
    param: "messages",
    code: "context_length_exceeded",
  }),
  efforts: ["low", "medium", "high"],
  maxIdLength: undefined,
  reasoning: "reasoning",
}

const mistral: Flavour = {
  ...openai,
  parameters: `${COMMON} max_tokens random_seed safe_prompt prompt_mode`,
  assistantFields: `${ASSISTANT} prefix`,
  unknownField: (path, role) => {
    const loc = ["body", ...(role ? path.toSpliced(2, 0, role) : path)]
    const detail = [{ type: "extra_forbidden", loc, msg: "Extra inputs are not permitted" }]
    return { status: 422, message: `${loc.join(".")}: Extra inputs are not permitted`, details: { detail } }
  },
  errorBody: ({ message, details, type }) => ({
    object: "error",
    message: details ?? message,
    type,
    param: null,
    code: null,
  }),
  overflow: (tokens, window) => ({
    message: `Prompt contains ${tokens} tokens and 0 draft tokens, too large for model with ${window} maximum context length`,
  }),
  shortIds: true,
  wholeCalls: true,
  refusesUserAfterTool: true,
  refusesDeveloper: true,
  alwaysCounts: true,
}

const openrouter: Flavour = {
  ...openai,
  parameters: undefined,
  assistantFields: undefined,
  errorBody: ({ status, message }) => ({ error: { code: status, message } }),
  overflow: (tokens, window) => ({
    message: `This endpoint's maximum context length is ${window} tokens. However, you requested about ${tokens} tokens.`,
  }),
  reasoning: "reasoning_details",
  alwaysCounts: true,
  isRouter: true,
}

export const FLAVOURS = { plain, openai, gemini, deepseek, groq, mistral, openrouter }
