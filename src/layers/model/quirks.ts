/** How servers differ, as data: what is known of each beforehand, and what its refusal of a request teaches. */
import type { Route } from "../../domain/model/provider.ts"
import type { Effort } from "../../domain/session/options.ts"

export interface Quirks {
  readonly thinking: "adaptive" | "budget" | "none"
  readonly efforts: ReadonlyArray<string>
  /** The limit of a reply, in tokens. Only the Messages API must be sent one. */
  readonly maxOutput: number | undefined
  readonly cacheMarkers: boolean
  readonly hourCache: boolean
  readonly cacheKey: boolean
  /** Only where it is known, since some servers drop a PDF in silence. */
  readonly pdfs: boolean

  // Messages
  readonly version: string
  readonly eagerInput: boolean
  readonly unsignedThinking: boolean

  // Chat Completions
  readonly systemRole: "system" | "developer"
  readonly maxOutputField: "max_tokens" | "max_completion_tokens"
  readonly effortField: "reasoning_effort" | "reasoning"
  readonly usageOption: boolean
  /** `required` is an empty one where the reply was another provider's. */
  readonly reasoningBack: "own" | "required" | "refused"
  /** Each reply's first call must carry a signature. */
  readonly signedCalls: boolean
  /** It takes back the signatures that it gave. */
  readonly ownSignatures: boolean
  /** If it takes none, the model is told where there was one. */
  readonly images: boolean
  /** A call's id is nine letters and digits. */
  readonly shortCallIds: boolean
  /** A user's message cannot follow a tool's. */
  readonly strictRoles: boolean
  /** It ignores `const` in a tool's schema. */
  readonly constAsEnum: boolean

  // Responses
  readonly summaries: boolean
  readonly sealedReasoning: boolean
  /** Items go back with their ids, which the API can do without. */
  readonly itemIds: boolean
}

const USUAL: Quirks = {
  thinking: "none",
  efforts: ["low", "medium", "high", "xhigh", "max"],
  maxOutput: undefined,
  cacheMarkers: false,
  hourCache: false,
  cacheKey: true,
  pdfs: false,
  version: "2026-10-21",
  eagerInput: true,
  unsignedThinking: true,
  systemRole: "system",
  maxOutputField: "max_tokens",
  effortField: "reasoning_effort",
  usageOption: true,
  reasoningBack: "own",
  signedCalls: false,
  ownSignatures: true,
  images: true,
  shortCallIds: false,
  strictRoles: false,
  constAsEnum: false,
  summaries: true,
  sealedReasoning: true,
  itemIds: true,
}

const THREE_EFFORTS = ["low", "medium", "high"]

/** Each pattern is tried on `API PROVIDER HOST MODEL`. All that match apply, in order. */
const KNOWN: ReadonlyArray<readonly [RegExp, Partial<Quirks>]> = [
  [/^messages /, { cacheMarkers: true, maxOutput: 32_000 }],
  [/^messages \S+ \S+ .*claude/, { thinking: "adaptive", pdfs: true }],
  [
    /^(responses \S+ \S+|chat (openai \S+|\S+ api\.openai\.com)) (gpt-(4o|4\.|[5-9])|o[1-9](?!-mini)|o4)/,
    { pdfs: true },
  ],
  [
    /^chat (openrouter \S+|\S+ openrouter\.ai) ~?(anthropic\/|google\/gemini|openai\/gpt-(4o|4\.|[5-9]))/,
    { pdfs: true },
  ],
  [/^chat (openai |\S+ api\.openai\.com )/, { systemRole: "developer", maxOutputField: "max_completion_tokens" }],
  [/^responses \S+ \S+ (gpt-[34]|chatgpt-)/, { summaries: false, sealedReasoning: false, efforts: [] }],
  [
    /^chat (gemini |\S+ generativelanguage\.googleapis\.com )/,
    { cacheKey: false, signedCalls: true, constAsEnum: true, efforts: THREE_EFFORTS },
  ],
  [/^chat (openrouter |\S+ openrouter\.ai )/, { effortField: "reasoning" }],
  [/^chat (openrouter \S+|\S+ openrouter\.ai) ~?anthropic\//, { cacheMarkers: true }],
  [/^chat (deepseek |\S+ api\.(deepseek\.com|moonshot\.\w+) )/, { reasoningBack: "required" }],
  [/^chat (deepseek \S+|\S+ api\.deepseek\.com) (?!.*(vision|-vl))/, { images: false }],
  [/^chat \S+ api\.groq\.com /, { reasoningBack: "refused", cacheKey: false, efforts: THREE_EFFORTS }],
  [/^chat \S+ api\.mistral\.ai /, { shortCallIds: true, strictRoles: true, usageOption: false, cacheKey: false }],
]

export const knownQuirks = ({ provider: { api, name, baseUrl }, id }: Route): Quirks => {
  const subject = `${api} ${name} ${URL.parse(baseUrl)?.hostname || "-"} ${id}`
  return KNOWN.reduce((all, [pattern, quirks]) => (pattern.test(subject) ? { ...all, ...quirks } : all), USUAL)
}

const LESSONS: ReadonlyArray<readonly [RegExp, Partial<Quirks>]> = [
  [/anthropic.version|api version/i, { version: "2023-06-01" }],
  [/\bttl\b/, { hourCache: false }],
  [/cache_control/, { cacheMarkers: false }],
  [/prompt_cache_key/, { cacheKey: false }],
  [/eager_input_streaming/, { eagerInput: false }],
  [/stream_options|include_usage/, { usageOption: false }],
  [/\bdeveloper\b/, { systemRole: "system" }],
  [/max_tokens.*\buse\b.*max_completion_tokens/is, { maxOutputField: "max_completion_tokens" }],
  [
    /(corrupted|invalid) thought.?signature|thought.?signature is not valid/i,
    { signedCalls: true, ownSignatures: false },
  ],
  [/thought.?signature/i, { signedCalls: true }],
  [/signature/i, { unsignedThinking: false }],
  [/reasoning_content.*(missing|passed back|required)|missing.*reasoning_content/is, { reasoningBack: "required" }],
  [/reasoning(_content|_details)?\b(?!\.)/, { reasoningBack: "refused" }],
  [/call.?id.*\b9\b/is, { shortCallIds: true }],
  [/role '?user'? after role '?tool/i, { strictRoles: true }],
  [/duplicate item|input\[\d+\]\.id\b|required 'reasoning' item/i, { itemIds: false }],
  [/(?<!\]\.)summar/i, { summaries: false }],
  [/encrypted.content.*not supported|\binclude\b/is, { sealedReasoning: false }],
  [/^(?!.*(messages[.[]\d|signature|thinking.? block)).*(thinking|adaptive)/is, { thinking: "none" }],
  [/parameter.*reasoning|support (thinking|reasoning)/is, { summaries: false, efforts: [] }],
]

const CAUTIOUS_MAX_OUTPUT = 8192

const lowerMaxOutput = (maxOutput: number, complaint: string): number => {
  const named = (complaint.match(/\d+/g) ?? []).map(Number).filter((limit) => limit >= 1024 && limit < maxOutput)
  return named.length > 0 ? Math.max(...named) : Math.min(CAUTIOUS_MAX_OUTPUT, maxOutput)
}

/** The changes that a complaint suggests, likeliest first. One that leaves the request as it was is of no use. */
export const lessonsIn = (
  complaint: string,
  { efforts, maxOutput }: Quirks,
  effort: Effort,
): ReadonlyArray<Partial<Quirks>> => [
  ...(/effort|output_config|think value|reasoning value/i.test(complaint)
    ? [{ efforts: efforts.filter((level) => level !== effort) }]
    : []),
  ...LESSONS.flatMap(([pattern, change]) => (pattern.test(complaint) ? [change] : [])),
  ...(maxOutput !== undefined && /max_(completion_|output_)?tokens/.test(complaint)
    ? [{ maxOutput: lowerMaxOutput(maxOutput, complaint) }]
    : []),
]
