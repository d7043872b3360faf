/** The built command against real servers, over their Messages API. */
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest"
import { test } from "../support/test.ts"
import { ANSWER, COMMAND, OUTPUT, THOUGHT } from "./scripted-model.ts"
import { MODEL, PROGRAMS, startServer } from "./servers.ts"

const envFor = (server) => ({ ANTHROPIC_BASE_URL: server.url, ANTHROPIC_MODEL: MODEL })
const count = (text, part) => text.split(part).length - 1
const tokensUsed = (editor) => editor.updates("usage_update").at(-1).used

const startForTest = async (program, options?) => {
  const server = await startServer(program, options)
  onTestFinished(server.stop)
  return server
}

describe.each(PROGRAMS)("%s", (program) => {
  let server
  beforeAll(async () => void (server = await startServer(program)))
  afterAll(() => server?.stop())

  test("a turn shows the thinking, asks about a command, runs it and answers from its output", async ({ box }) => {
    const editor = await box.editor({ env: envFor(server) })

    expect(await editor.prompt()).toBe("end_turn")
    expect(editor.text("agent_thought_chunk")).toBe(`${THOUGHT}\n`.repeat(2))
    expect(editor.questions()).toMatchObject([{ toolCall: { rawInput: { command: COMMAND } } }])
    expect(editor.cards()).toMatchObject([{ status: "completed", rawOutput: { output: `${OUTPUT}\n` } }])
    expect(editor.text()).toContain(ANSWER)
  })

  test("usage is the server's own count of tokens", async ({ box }) => {
    const editor = await box.editor({ env: envFor(server) })
    await editor.prompt()
    const before = tokensUsed(editor)
    await editor.prompt("x".repeat(1000))

    // This model takes a token for each character, several times what an estimate would give.
    expect(tokensUsed(editor) - before).toBeGreaterThan(1000)
    expect(tokensUsed(editor) - before).toBeLessThan(1200)
  })

  // The model runs the command again unless the first output is in the history that it is sent.
  test("later turns send the history back, also after a restart", async ({ box }) => {
    const editor = await box.editor({ env: envFor(server) })
    await editor.prompt()
    expect(await editor.prompt("Again.")).toBe("end_turn")
    expect(count(editor.text(), ANSWER)).toBe(2)
    expect(editor.cards()).toHaveLength(1)
    editor.agent.stdin.end()
    await editor.agent.ended

    const restarted = await box.editor({ env: envFor(server), session: { sessionId: editor.sessionId } })
    expect(count(restarted.text(), ANSWER)).toBe(2)
    expect(await restarted.prompt("Once more.")).toBe("end_turn")
    expect(count(restarted.text(), ANSWER)).toBe(3)
    expect(restarted.cards()).toHaveLength(1)
    expect(tokensUsed(restarted)).toBeGreaterThan(tokensUsed(editor))
  })

  test("tandem -p --yes runs the command and prints the answer", async ({ box }) => {
    expect(await box.finish(["-p", "--yes", "Go."], { env: envFor(server) })).toEqual({
      code: 0,
      out: `${ANSWER}\n`,
      err: expect.stringContaining(COMMAND),
    })
  })

  test("doctor passes, and finds the model", async ({ box }) => {
    expect(await box.finish(["doctor"], { env: envFor(server) })).toMatchObject({
      code: 0,
      out: expect.stringContaining(`${server.url} offers 1 model`),
    })
  })
})

// llama-server answers with its one model, whatever the name.
test("a model that Ollama lacks is named in an error, without a retry", async ({ box }) => {
  const env = envFor(await startForTest("ollama"))
  const { code, err } = await box.finish(["-p", "--model", "absent", "Go."], { env })

  expect([code, err]).toEqual([1, expect.stringMatching(/absent.*not found/)])
  expect(err).not.toContain("Retrying")
})

// Ollama cuts such a prompt, and reports nothing.
test("a prompt beyond llama-server's window fails, and the next one works within that window", async ({ box }) => {
  const window = 16_384
  const editor = await box.editor({ env: envFor(await startForTest("llama-server", { window })) })

  await expect(editor.prompt("x".repeat(window))).rejects.toThrow(`context size (${window} tokens)`)
  expect(await editor.prompt()).toBe("end_turn")
  expect(editor.text()).toContain(ANSWER)
  expect(editor.updates("usage_update").at(-1).size).toBe(window)
})
