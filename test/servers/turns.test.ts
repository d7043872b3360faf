/** Turns of the built command against real servers, over each of their APIs. */
import { afterAll, beforeAll, describe, expect } from "vitest"
import { chooseModel, restart } from "../support/providers.ts"
import { test } from "../support/test.ts"
import { APIS, useAsProvider } from "./routes.ts"
import { ANSWER, COMMAND, OUTPUT, THOUGHT } from "./scripted-model.ts"
import { MODEL, PROGRAMS, startServer, WINDOW } from "./servers.ts"

const count = (text, part) => text.split(part).length - 1
const usage = (editor) => editor.updates("usage_update").at(-1)

describe.each(PROGRAMS)("%s", (program) => {
  let server
  beforeAll(async () => void (server = await startServer(program)))
  afterAll(() => server?.stop())

  describe.each(APIS)("over %s", (api) => {
    const start = (box) => {
      useAsProvider(box, server, api)
      return box.editor()
    }

    test("a turn shows the thinking, asks about a command, runs it and answers from its output", async ({ box }) => {
      const editor = await start(box)

      expect(await editor.prompt()).toBe("end_turn")
      expect(editor.text("agent_thought_chunk")).toBe(`${THOUGHT}\n`.repeat(2))
      expect(editor.questions()).toMatchObject([{ toolCall: { rawInput: { command: COMMAND } } }])
      expect(editor.cards()).toMatchObject([{ status: "completed", rawOutput: { output: `${OUTPUT}\n` } }])
      expect(editor.text().trim()).toBe(ANSWER)
    })

    test("the window and the count of tokens are the server's own", async ({ box }) => {
      const editor = await start(box)
      await editor.prompt()
      const before = usage(editor).used
      await editor.prompt("x".repeat(1000))

      expect(new Set(editor.updates("usage_update").map(({ size }) => size))).toEqual(new Set([WINDOW]))
      // This model takes a token for each character, several times what an estimate would give.
      expect(usage(editor).used - before).toBeGreaterThan(1000)
      expect(usage(editor).used - before).toBeLessThan(1200)
    })

    // The model runs the command again unless the first output is in the history that it is sent.
    test("later turns send the history back, also after a restart", async ({ box }) => {
      const editor = await start(box)
      await editor.prompt()
      expect(await editor.prompt("Again.")).toBe("end_turn")
      expect([count(editor.text(), ANSWER), editor.cards().length]).toEqual([2, 1])

      const restarted = await restart(box, editor)
      expect(await restarted.prompt("Once more.")).toBe("end_turn")
      expect([count(restarted.text(), ANSWER), restarted.cards().length]).toEqual([3, 1])
      expect(restarted.text()).not.toMatch(/again/i)
      expect(usage(restarted).used).toBeGreaterThan(usage(editor).used)
    })
  })

  test("one session goes through all three APIs, and each sees what the first one did", async ({ box }) => {
    const entry = (api) => [api, { api, baseUrl: api === "messages" ? server.url : `${server.url}/v1` }]
    box.settings({ providers: Object.fromEntries(APIS.map(entry)) })
    const editor = await box.editor()

    for (const api of ["responses", "chat", "messages", "responses"]) {
      await chooseModel(editor, `${api}/${MODEL}`)
      expect(await editor.prompt()).toBe("end_turn")
    }
    expect([count(editor.text(), ANSWER), editor.cards().length]).toEqual([4, 1])
  })
})
