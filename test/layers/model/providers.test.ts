import { expect, test } from "vitest"
import { routeOf } from "../../../src/domain/model/provider.ts"
import { isOverflow, windowIn } from "../../../src/layers/model/complaints.ts"
import { providersOf } from "../../../src/layers/model/providers.ts"

test.for([
  ["0.0.0.0", "http://127.0.0.1:11434/v1"],
  [":9000", "http://127.0.0.1:9000/v1"],
  ["box.test:9000", "http://box.test:9000/v1"],
  ["[::1]", "http://[::1]:11434/v1"],
  ["https://box.test/ollama/", "https://box.test/ollama/v1"],
  ["http://0.0.0.0:11434/v1", "http://127.0.0.1:11434/v1"],
])("OLLAMA_HOST=%s is %s", ([OLLAMA_HOST, baseUrl]) => {
  expect(routeOf("ollama/m", providersOf({}, { OLLAMA_HOST })).provider.baseUrl).toBe(baseUrl)
})

test.for([
  ["http://box.test:8080/v1", "http://box.test:8080"],
  ["http://box.test:8080", "http://box.test:8080"],
])("over the Messages API, LLAMACPP_BASE_URL=%s is %s", ([LLAMACPP_BASE_URL, baseUrl]) => {
  const providers = providersOf({ llamacpp: { api: "messages" } }, { LLAMACPP_BASE_URL })
  expect(routeOf("llamacpp/m", providers).provider.baseUrl).toBe(baseUrl)
})

test.for([
  ["openrouter/anthropic/claude", "openrouter", "anthropic/claude"],
  ["anthropic/claude", "anthropic", "claude"],
  ["org/coder:7b", "anthropic", "org/coder:7b"],
  ["ollama", "anthropic", "ollama"],
])("%s goes to %s as %s", ([model, name, id]) => {
  expect(routeOf(model, providersOf({}, {}))).toMatchObject({ provider: { name }, id })
})

const saying = (words) => ({ words, codes: [], paths: [], window: undefined })

test.for([
  ["prompt is too long: 250000 tokens > 200000 maximum", 200_000],
  ["This model's maximum context length is 8192 tokens. However, you requested 9000", 8192],
  ["request (9000 tokens) exceeds the available context size (8192 tokens)", 8192],
  ["The input token count (9000) exceeds the maximum number of tokens allowed (8192)", 8192],
  ["Your request exceeded model token limit: 131072", 131_072],
  ["Range of input length should be [1, 30720]", 30_720],
  ["Prompt too long", undefined],
  ["Please reduce the length of the messages or completion", undefined],
])("%j is an overflow of %s", ([words, window]) => {
  expect([isOverflow(saying(words)), windowIn(saying(words))]).toEqual([true, window])
})

test.for(["Your credit balance is too low", "max_tokens must be at most 4096", "messages.3: roles must alternate"])(
  "%j is no overflow",
  (words) => expect(isOverflow(saying(words))).toBe(false),
)
