/**
 * A one-layer llama model of about 300 KB whose weights are set by rule, so that real servers can be tested with no
 * download. It tests their wire formats, and no model's skill. Whatever it is asked, it thinks `THOUGHT`. Then it says
 * `ANSWER` if `OUTPUT` is anywhere in its context, and otherwise calls bash with `COMMAND`.
 *
 * Each piece of the script is one token with a dimension of its own, so the output matrix is a table of which token
 * follows which. The attention head only looks for `OUTPUT`, and the feed-forward network does nothing.
 */
import { array, bool, encodeGguf, float32, int32, string, type Tensor, uint32 } from "./gguf.ts"

export const THOUGHT = "Let me look first."
export const COMMAND = "expr 271828 + 42331"
/** What `COMMAND` prints. It is not in the command's text, so an answer shows that the result reached the model. */
export const OUTPUT = "314159"
export const ANSWER = "The command has run."

/** Splits a text into two tokens, so that a server has to stream it in more than one delta. */
const halves = (text: string) => [text.slice(0, text.length / 2), text.slice(text.length / 2)]

// No token may occur twice, because each has one successor.
const THINKING = ["<think>", ...halves(`\n${THOUGHT}\n`), "</think>", "\n\n"]
const CALLING = [
  "<tool_call>",
  '\n{"name": "bash", "arguments": ',
  ...halves(`{"command": "${COMMAND}"}}\n`),
  "</tool_call>",
]
const ANSWERING = halves(ANSWER)
const SCRIPT = [...THINKING, ...CALLING, ...ANSWERING]

const UNKNOWN = "<unk>"
const BEGIN = "<s>"
const END = "<|im_end|>"

/** The tokenizer finds control and user-defined tokens whole, wherever they are in a text. */
const TOKEN_TYPES = { normal: 1, unknown: 2, control: 3, userDefined: 4, byte: 6 }

const range = (length: number) => Array.from({ length }, (_, index) => index)
const byteToken = (byte: number) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`
const PRINTABLE_ASCII = range(95).map((index) => String.fromCharCode(32 + index))

/** Text outside the script takes one token for each byte. */
const VOCABULARY = [
  { text: UNKNOWN, type: TOKEN_TYPES.unknown },
  ...[BEGIN, END, "<|im_start|>"].map((text) => ({ text, type: TOKEN_TYPES.control })),
  ...range(256).map((byte) => ({ text: byteToken(byte), type: TOKEN_TYPES.byte })),
  ...PRINTABLE_ASCII.map((text) => ({ text, type: TOKEN_TYPES.normal })),
  ...SCRIPT.map((text) => ({ text, type: text.startsWith("<") ? TOKEN_TYPES.userDefined : TOKEN_TYPES.normal })),
  { text: OUTPUT, type: TOKEN_TYPES.userDefined },
]

const idOf = (token: string) => VOCABULARY.findIndex(({ text }) => text === token)

/** The size of the hidden state. Its first three dimensions are these, and the script's tokens have the next ones. */
const WIDTH = 64
const IS_OTHER = 0
const IS_OUTPUT = 1
const SAW_OUTPUT = 2

const dimensionOf = (token: string) => {
  if (token === OUTPUT) return IS_OUTPUT
  return SCRIPT.includes(token) ? SAW_OUTPUT + 1 + SCRIPT.indexOf(token) : IS_OTHER
}

const zeros = (rows = WIDTH): Tensor => range(rows).map(() => range(WIDTH).fill(0))
const PLAIN_NORM: Tensor = [range(WIDTH).fill(1)]

const embeddings = () => {
  const weights = zeros(VOCABULARY.length)
  for (const [id, { text }] of VOCABULARY.entries()) weights[id][dimensionOf(text)] = 1
  return weights
}

/**
 * Sets `SAW_OUTPUT` to 1 if `OUTPUT` is in the context. Every token asks the same query, and only `OUTPUT` has a key.
 * Both use the last dimension, which the rotary position encoding hardly turns, so distance does not matter.
 */
const attention = () => {
  const [query, key, value, output] = [zeros(), zeros(), zeros(), zeros()]
  query[WIDTH - 1].fill(2)
  key[WIDTH - 1][IS_OUTPUT] = 2
  value[0][IS_OUTPUT] = 1 / Math.sqrt(WIDTH) // The norm before attention has scaled a lone 1 up by as much.
  output[SAW_OUTPUT][0] = 1
  return { query, key, value, output }
}

/** A row for each next token, and a column for each dimension. The margins are too wide for sampling to matter. */
const successors = () => {
  const CERTAIN = 40
  const weights = zeros(VOCABULARY.length)
  const chain = (tokens: Array<string>) => {
    for (const [index, next] of tokens.slice(1).entries()) weights[idOf(next)][dimensionOf(tokens[index])] = CERTAIN
  }
  // A prompt ends in a token that is not in the script.
  weights[idOf(THINKING[0])][IS_OTHER] = CERTAIN
  chain([...THINKING, ...CALLING, END])
  chain([...ANSWERING, END])

  // After the thinking, the answer loses to the call by 6, or wins by 6 once the output has been seen.
  const answer = weights[idOf(ANSWERING[0])]
  answer[dimensionOf(THINKING.at(-1))] = CERTAIN - 6
  answer[SAW_OUTPUT] = 12
  return weights
}

/** ChatML with the tags of the script. llama-server learns from a template how to parse thinking and calls. */
const JINJA_TEMPLATE = String.raw`
{%- if tools %}
  {{- '<|im_start|>system\n' }}
  {%- for tool in tools %}{{ tool | tojson }}{{ '\n' }}{% endfor %}
  {{- '<|im_end|>\n' }}
{%- endif %}
{%- for message in messages %}
  {{- '<|im_start|>' + message.role + '\n' }}
  {%- if message.reasoning_content %}{{ '<think>\n' + message.reasoning_content + '\n</think>\n\n' }}{% endif %}
  {%- if message.content %}{{ message.content }}{% endif %}
  {%- for call in message.tool_calls or [] %}
    {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' }}
    {{- call.function.arguments if call.function.arguments is string else call.function.arguments | tojson }}
    {{- '}\n</tool_call>' }}
  {%- endfor %}
  {{- '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`

/** The same for Ollama, which ignores the template in the file and takes one in Go's syntax. */
export const GO_TEMPLATE = `{{ if .Tools }}<|im_start|>system
{{ range .Tools }}{{ . }}
{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>
{{ .Thinking }}
</think>

{{ end }}{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`

/** The bytes of the model's GGUF file. */
export const scriptedModel = () => {
  const { query, key, value, output } = attention()
  return encodeGguf(
    {
      "general.architecture": string("llama"),
      "general.file_type": uint32(0), // Not quantised.
      "llama.context_length": uint32(65_536),
      "llama.vocab_size": uint32(VOCABULARY.length),
      "llama.block_count": uint32(1),
      "llama.embedding_length": uint32(WIDTH),
      "llama.feed_forward_length": uint32(WIDTH),
      "llama.attention.head_count": uint32(1),
      "llama.attention.head_count_kv": uint32(1),
      "llama.attention.layer_norm_rms_epsilon": float32(1e-6),
      "llama.rope.dimension_count": uint32(WIDTH),
      "llama.rope.freq_base": float32(1e9), // The higher it is, the less the last dimension turns.
      "tokenizer.ggml.model": string("llama"), // SentencePiece, which writes a space as ▁.
      "tokenizer.ggml.tokens": array(VOCABULARY.map(({ text }) => string(text.replaceAll(" ", "▁")))),
      "tokenizer.ggml.token_type": array(VOCABULARY.map(({ type }) => int32(type))),
      "tokenizer.ggml.scores": array(VOCABULARY.map(() => float32(0))),
      "tokenizer.ggml.unknown_token_id": uint32(idOf(UNKNOWN)),
      "tokenizer.ggml.bos_token_id": uint32(idOf(BEGIN)),
      "tokenizer.ggml.eos_token_id": uint32(idOf(END)),
      "tokenizer.ggml.add_bos_token": bool(false),
      "tokenizer.ggml.add_space_prefix": bool(false),
      "tokenizer.chat_template": string(JINJA_TEMPLATE),
    },
    {
      "token_embd.weight": embeddings(),
      "blk.0.attn_norm.weight": PLAIN_NORM,
      "blk.0.attn_q.weight": query,
      "blk.0.attn_k.weight": key,
      "blk.0.attn_v.weight": value,
      "blk.0.attn_output.weight": output,
      "blk.0.ffn_norm.weight": PLAIN_NORM,
      "blk.0.ffn_gate.weight": zeros(),
      "blk.0.ffn_up.weight": zeros(),
      "blk.0.ffn_down.weight": zeros(),
      "output_norm.weight": PLAIN_NORM,
      "output.weight": successors(),
    },
  )
}
