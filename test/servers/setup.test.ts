/** What someone meets who points Tandem at a local server for the first time. */
import { afterAll, beforeAll, describe, expect } from "vitest"
import { test } from "../support/test.ts"
import { BUILT_IN_NAMES, useAsAnthropic, useBuiltIn } from "./routes.ts"
import { ANSWER, COMMAND } from "./scripted-model.ts"
import { MODEL, PROGRAMS, startServer, WINDOW } from "./servers.ts"

describe.each(PROGRAMS)("%s", (program) => {
  const provider = BUILT_IN_NAMES[program]
  const model = `${provider}/${MODEL}`
  let server
  beforeAll(async () => void (server = await startServer(program)))
  afterAll(() => server?.stop())

  test("the built-in provider needs no key: tandem -p --yes runs the command and prints the answer", async ({
    box,
  }) => {
    useBuiltIn(box, server, program)
    expect(await box.finish(["-p", "--yes", "Go."])).toEqual({
      code: 0,
      out: `${ANSWER}\n`,
      err: expect.stringContaining(COMMAND),
    })
  })

  test("tandem models lists its model, and doctor passes", async ({ box }) => {
    useBuiltIn(box, server, program)
    expect(await box.finish(["models"])).toMatchObject({ code: 0, out: expect.stringContaining(model) })
    expect(await box.finish(["doctor"])).toMatchObject({ code: 0, out: expect.stringContaining(provider) })
  })

  test("ANTHROPIC_BASE_URL reaches it too, with its true window", async ({ box }) => {
    useAsAnthropic(box, server)
    const editor = await box.editor()

    expect(await editor.prompt()).toBe("end_turn")
    expect(editor.text()).toContain(ANSWER)
    expect(editor.updates("usage_update").at(-1).size).toBe(WINDOW)
    expect(await box.finish(["doctor"])).toMatchObject({ code: 0, out: expect.stringContaining("1 model") })
  })

  // llama-server answers with its one model, whatever the name.
  test.runIf(program === "ollama")("a model that it lacks is named in an error, without a retry", async ({ box }) => {
    useBuiltIn(box, server, program)
    const { code, err } = await box.finish(["-p", "--model", "ollama/absent", "Go."])

    expect([code, err]).toEqual([1, expect.stringMatching(/absent.*not found/)])
    expect(err).not.toContain("Retrying")
  })
})
