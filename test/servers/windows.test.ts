/**
 * Requests that do not fit. llama-server refuses them, but Ollama cuts them and reports nothing. The scripted model
 * takes a token for each character, so a request can be too large although Tandem's estimate says that it fits.
 */
import { afterAll, beforeAll, describe, expect } from "vitest"
import { test } from "../support/test.ts"
import { APIS, useAsProvider, useBuiltIn } from "./routes.ts"
import { ANSWER, OUTPUT } from "./scripted-model.ts"
import { MODEL, PROGRAMS, startForTest, startServer } from "./servers.ts"

const WINDOW = 16_384
const HOW_TO_RAISE = "OLLAMA_CONTEXT_LENGTH"
const COMPLAINTS = { "llama-server": `context size (${WINDOW} tokens)`, ollama: HOW_TO_RAISE }

describe.each(PROGRAMS)("%s", (program) => {
  let server
  beforeAll(async () => void (server = await startServer(program, { window: WINDOW })))
  afterAll(() => server?.stop())

  test.for(APIS)("a prompt beyond the window fails over %s, and the next one works", async (api, { box }) => {
    useAsProvider(box, server, api)
    const editor = await box.editor()

    await expect(editor.prompt("x".repeat(WINDOW))).rejects.toThrow(COMPLAINTS[program])
    expect(editor.questions()).toEqual([])
    expect(await editor.prompt()).toBe("end_turn")
    expect(editor.text()).toContain(ANSWER)
    expect(editor.updates("usage_update").at(-1).size).toBe(WINDOW)
  })

  // Ollama drops whole messages first, oldest first, and then counts fewer tokens than its window holds.
  test("a history that outgrows the window is compacted in the open", async ({ box }) => {
    useAsProvider(box, server, "chat")
    const editor = await box.editor()
    await editor.prompt()
    const room = WINDOW - editor.updates("usage_update").at(-1).used
    await editor.prompt("x".repeat(room * 0.4))
    expect(editor.text()).not.toContain("Compacting")

    // With the output in sight the model answers at once, whatever its summary has kept.
    expect(await editor.prompt(OUTPUT + "y".repeat(room * 0.65))).toBe("end_turn")
    expect(editor.text()).toContain("Compacting")
  })
})

test("Ollama's default window is an error that says how to raise it, and nothing runs", async ({ box }) => {
  useBuiltIn(box, await startForTest("ollama", { window: 4096 }), "ollama")
  const { code, out, err } = await box.finish(["-p", "--yes", "Go."])

  expect([code, out]).toEqual([1, ""])
  expect(err).toMatch(/4,?096/)
  expect(err).toContain(HOW_TO_RAISE)
})

test("Ollama's window is known from the first reply on, though it had not loaded the model", async ({ box }) => {
  const server = await startForTest("ollama", { window: WINDOW })
  await fetch(`${server.url}/api/generate`, { method: "POST", body: JSON.stringify({ model: MODEL, keep_alive: 0 }) })
  await expect
    .poll(async () => (await fetch(`${server.url}/api/ps`)).json(), { timeout: 15_000 })
    .toEqual({ models: [] })
  useBuiltIn(box, server, "ollama")
  const editor = await box.editor()

  expect(await editor.prompt()).toBe("end_turn")
  expect(editor.updates("usage_update").map(({ size }) => size)).toEqual([WINDOW, WINDOW])
})
