import { expect } from "vitest"
import { ollama } from "../support/local-servers.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const args = ["--model", "ollama/coder"]

test("Ollama's default window works, with results to match and one word on how to raise it", async ({ box }) => {
  box.write("long.txt", "a line of text\n".repeat(2000))
  const editor = await box.editor({ args, env: (await ollama(box, 4096)).env })
  box.model.will(call("read", { path: "long.txt" }), call("bash", { command: "cat long.txt" }))
  expect(await editor.prompt()).toBe("end_turn")

  const [page, output] = box.model.results().map(({ text }) => text)
  expect([page.length < 2500, output.length < 2500]).toEqual([true, true])
  expect(page).toMatch(/a line of text\n\[More follows\. Go on with offset=\d+\.\]$/)
  expect(box.read(/is in (\S+)\.\]/.exec(output)[1])).toBe(box.read("long.txt"))
  expect(editor.updates("usage_update")[0].size).toBe(4096)
  expect(editor.text().match(/OLLAMA_CONTEXT_LENGTH/g)).toHaveLength(1)
})

test("a request that Ollama would cut short is not sent, and the session goes on", async ({ box }) => {
  const editor = await box.editor({ args, env: (await ollama(box, 8192)).env })
  await expect(editor.prompt("word ".repeat(8000))).rejects.toThrow(/too long.*8,192 tokens.*OLLAMA_CONTEXT_LENGTH/)
  expect(box.model.requests).toEqual([])
  expect(await editor.prompt()).toBe("end_turn")
})

test("a window too small to work in is an error that says how to raise it", async ({ box }) => {
  const { env } = await ollama(box, 2048)
  expect((await box.finish(["-p", ...args, "Hi"], { env })).err).toMatch(/too small.*OLLAMA_CONTEXT_LENGTH/)
  expect((await box.finish(["doctor", ...args], { env })).out).toMatch(/FAIL.*2,048 tokens.*OLLAMA_CONTEXT_LENGTH/)

  box.settings({ providers: { mine: { baseUrl: `${box.model.url}/v1`, models: { m: { contextWindow: 2048 } } } } })
  expect((await box.finish(["-p", "--model", "mine/m", "Hi"])).err).toMatch(/too small.*providers\.mine\.models/)
  expect(box.model.received).toEqual([])
})

test("a refusal in unknown words is an overflow when the request is near the window", async ({ box }) => {
  box.model.models = [{ id: "m", max_input_tokens: 20_000 }]
  const editor = await box.editor({ args: ["--model", "m"] })
  const opaque = { error: { status: 400, message: "Error 1261" } }
  box.model.will(opaque, "word ".repeat(11_000), opaque)

  await expect(editor.prompt()).rejects.toThrow("Error 1261")
  expect(box.model.summaries).toEqual([])
  await editor.prompt()
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.sent()).toContain("A summary.")
})
