/** The stand-in itself, without Tandem: the makers' SDKs can read it, and its rules do refuse. */
import Anthropic from "@anthropic-ai/sdk"
import OpenAI from "openai"
import { describe, expect } from "vitest"
import { png } from "../support/images.ts"
import { test } from "../support/test.ts"

const SCHEMA = { type: "object", properties: { path: { type: "string" } } }
const REPLY = { thinking: "Hm.", text: ["Two ", "parts."], calls: [{ name: "read", input: { path: "a" } }] }
const IMAGE_URL = `data:image/png;base64,${png(0)}`

const openAi = (box, provider: string) => new OpenAI({ baseURL: `${box.model.url}/${provider}/v1`, apiKey: "dummy" })

/** Checks that the request is taken as it is, and refused once `spoil` has changed it. */
const expectRefusal = async (box, send, request, spoil, words: string) => {
  await send(request)
  spoil(request)
  await expect(send(request)).rejects.toThrow(words)
  expect(box.model.refusals.splice(0)).toHaveLength(1)
}

describe("Messages", () => {
  const image = (width: number) => ({
    type: "image",
    source: { type: "base64", media_type: "image/png", data: png(0, width) },
  })
  const marker = (ttl: string) => ({ cache_control: { type: "ephemeral", ttl } })

  const secondRequest = async (box) => {
    const { messages: api } = new Anthropic({ baseURL: box.model.url, apiKey: "dummy", authToken: null })
    const messages = [{ role: "user", content: [{ type: "text", text: "Go." }] }]
    const request = { model: "m", max_tokens: 99, tools: [{ name: "read", input_schema: SCHEMA }], messages }
    box.model.will(REPLY)
    const { content } = await api.stream(request).finalMessage()
    expect(content).toMatchObject([{ thinking: "Hm." }, { text: "Two parts." }, { input: { path: "a" } }])
    const result = { type: "tool_result", tool_use_id: content[2].id, content: [image(2001)] }
    messages.push({ role: "assistant", content }, { role: "user", content: [result] })
    return { request, send: (body) => api.create(body) }
  }

  test.for([
    ["an unknown parameter", (r) => (r.store = false), "store: Extra inputs"],
    ["an unknown field on a block", (r) => (r.messages[1].content[0].from = "x"), "thinking.from: Extra inputs"],
    ["unsigned thinking", (r) => (r.messages[1].content[0].signature = ""), "signature"],
    ["thinking after a changed past", (r) => (r.messages[0].content[0].text = "Stop."), "signature"],
    ["a call without its result", (r) => (r.messages[2].content = [image(1)]), "corresponding `tool_result`"],
    ["an id with a colon", (r) => (r.messages[1].content[2].id = r.messages[2].content[0].tool_use_id = "a:0"), ".id"],
    ["an unknown ttl", (r) => Object.assign(r.tools[0], marker("2h")), "'5m' or '1h'"],
    [
      "a long ttl after a short one",
      (r) => (Object.assign(r.tools[0], marker("5m")), Object.assign(r.messages[2].content[0], marker("1h"))),
      "must not come after",
    ],
    [
      "a wide image among many",
      (r) => r.messages[2].content.push(...Array(20).fill(image(1))),
      "messages.2.content.0.content.0",
    ],
  ])("refuses %s", async ([, spoil, words], { box }) => {
    const { request, send } = await secondRequest(box)
    await expectRefusal(box, send, request, spoil, words)
  })

  test.for([
    [{ "anthropic-version": "2023-06-01" }, 401],
    [{ "x-api-key": "dummy" }, 400],
  ])("refuses a request with only the headers %j", async ([headers, status], { box }) => {
    const response = await fetch(`${box.model.url}/v1/messages`, { method: "POST", headers, body: "{}" })
    expect(response.status).toBe(status)
    expect(await response.json()).toMatchObject({ request_id: response.headers.get("request-id") })
    expect(box.model.refusals.splice(0)).toEqual([expect.stringContaining("header is required")])
  })
})

describe("Chat Completions", () => {
  const secondRequest = async (box, flavour: string) => {
    const { completions: api } = openAi(box, flavour).chat
    const messages = [{ role: "user", content: "Go." }]
    const request = {
      model: "m",
      tools: [{ type: "function", function: { name: "read", parameters: SCHEMA } }],
      messages,
    }
    box.model.will(REPLY)
    const { role, content, tool_calls, reasoning_content, reasoning_details } = (await api.create(request)).choices[0]
      .message
    messages.push(
      { role, content, tool_calls, reasoning_content, reasoning_details },
      { role: "tool", tool_call_id: tool_calls[0].id, content: "Text." },
    )
    return { request, send: (body) => api.create(body) }
  }
  const renameCall = (id: string) => (r) => (r.messages[1].tool_calls[0].id = r.messages[2].tool_call_id = id)
  const picture = [{ type: "image_url", image_url: { url: IMAGE_URL } }]

  test("streams what the SDK puts together again", async ({ box }) => {
    const { request } = await secondRequest(box, "openai")
    box.model.will({ ...REPLY, cachedTokens: 50 })
    const stream = openAi(box, "openai").chat.completions.stream({
      ...request,
      stream_options: { include_usage: true },
    })
    expect(await stream.finalChatCompletion()).toMatchObject({
      choices: [{ message: { content: "Two parts.", tool_calls: [{ function: { arguments: '{"path":"a"}' } }] } }],
      usage: { prompt_tokens: 150, prompt_tokens_details: { cached_tokens: 50 } },
    })
  })

  test.for([
    ["openai", "max_tokens", (r) => (r.max_tokens = 99), "max_completion_tokens"],
    ["openai", "a call without its result", (r) => (r.messages[2] = r.messages[0]), "must be followed by tool"],
    ["openai", "a result without its call", (r) => r.messages.splice(1, 1), "preceding message"],
    ["openai", "a long id", renameCall("x".repeat(41)), "maximum length 40"],
    ["openai", "an empty reply", (r) => r.messages.unshift({ role: "assistant", content: "" }), "either content"],
    ["openai", "an image in a result", (r) => (r.messages[2].content = picture), "only allowed"],
    ["gemini", "an unknown parameter", (r) => (r.prompt_cache_key = "k"), "Unknown name"],
    ["gemini", "an unsigned call", (r) => delete r.messages[1].tool_calls[0].extra_content, "thought_signature"],
    ["gemini", "another model's signature", (r) => (r.model = "other"), "Corrupted"],
    ["deepseek", "a call without reasoning", (r) => delete r.messages[1].reasoning_content, "passed back"],
    ["deepseek", "any image", (r) => (r.messages[0].content = picture), "unknown variant"],
    ["groq", "reasoning_content", (r) => (r.messages[1].reasoning_content = "Hm."), "is unsupported"],
    ["mistral", "another's id", renameCall("call_1"), "length of 9"],
    ["mistral", "the user after a result", (r) => r.messages.push(r.messages[0]), "Unexpected role"],
    ["openrouter", "changed reasoning", (r) => (r.messages[1].reasoning_details[0].text = "H"), "signature"],
  ])("as %s refuses %s", async ([flavour, , spoil, words], { box }) => {
    const { request, send } = await secondRequest(box, flavour)
    // The SDK finds no message in Gemini's body, which is an array.
    const sendAndExplain = (body) => send(body).catch(() => Promise.reject(new Error(box.model.refusals[0])))
    await expectRefusal(box, sendAndExplain, request, spoil, words)
  })
})

describe("Responses", () => {
  const secondRequest = async (box) => {
    const { responses: api } = openAi(box, "openai")
    const request = {
      model: "m",
      store: false,
      include: ["reasoning.encrypted_content"],
      reasoning: { summary: "auto" },
      tools: [{ type: "function", name: "read", parameters: SCHEMA, strict: false }],
      input: [{ role: "user", content: "Go." }],
    }
    box.model.will(REPLY)
    let output
    await api
      .stream(request)
      .on("response.completed", ({ response }) => (output = structuredClone(response.output)))
      .done()
    expect(output).toMatchObject([
      { summary: [{ text: "Hm." }] },
      { content: [{ text: "Two parts." }] },
      { arguments: '{"path":"a"}' },
    ])
    request.input.push(...output, { type: "function_call_output", call_id: output[2].call_id, output: "Text." })
    return { request, send: (body) => api.create(body) }
  }

  test.for([
    ["an unknown parameter", (r) => (r.max_tokens = 99), "Unknown parameter"],
    ["a call without its result", (r) => r.input.pop(), "No tool output"],
    ["a result without its call", (r) => r.input.splice(3, 1), "No tool call"],
    ["a long id", (r) => (r.input[3].call_id = r.input[4].call_id = "x".repeat(65)), "maximum length 64"],
    ["reasoning that was not stored or sealed", (r) => delete r.input[1].encrypted_content, "not persisted"],
    ["another model's reasoning", (r) => (r.model = "other"), "could not be verified"],
    ["reasoning without what followed it", (r) => r.input.splice(2), "required following item"],
    ["an item without its reasoning", (r) => r.input.splice(1, 1), "required 'reasoning' item"],
    ["a reply as input_text", (r) => (r.input[2].content = [{ type: "input_text", text: "x" }]), "output_text"],
    ["a loose schema that is called strict", (r) => (r.tools[0].strict = true), "strict schema"],
  ])("refuses %s", async ([, spoil, words], { box }) => {
    const { request, send } = await secondRequest(box)
    await expectRefusal(box, send, request, spoil, words)
  })
})
