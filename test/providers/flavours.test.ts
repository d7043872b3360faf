/** Servers that speak Chat Completions in ways of their own. Tandem knows the built-in ones, and learns the others. */
import { describe, expect } from "vitest"
import { bash, read } from "../support/calls.ts"
import { imagePart, png } from "../support/images.ts"
import { chooseModel, OTHER_KEY, restart, WINDOW } from "../support/providers.ts"
import { FLAVOURS } from "../support/stand-in/chat-flavours.ts"
import { test } from "../support/test.ts"

const BUILT_IN = { gemini: "GEMINI_API_KEY", deepseek: "DEEPSEEK_API_KEY", openrouter: "OPENROUTER_API_KEY" }

const SERVERS = [
  ...Object.keys(BUILT_IN).map((flavour) => ({ flavour, name: flavour })),
  ...Object.keys(FLAVOURS).map((flavour) => ({ flavour, name: "unnamed" })),
]

describe.each(SERVERS)("$flavour as the provider $name", ({ flavour, name }) => {
  const model = `${name}/coder`
  const { reasoning, refusesImages, signsCalls } = FLAVOURS[flavour]

  const start = (box, settings = {}) => {
    const entry = { baseUrl: `${box.model.url}/${flavour}/v1`, models: { coder: { contextWindow: WINDOW } } }
    box.variables[BUILT_IN[name] ?? "UNNAMED_KEY"] = OTHER_KEY
    box.settings({
      model,
      providers: { [name]: BUILT_IN[name] ? entry : { ...entry, api: "chat", apiKeyEnv: "UNNAMED_KEY" } },
      ...settings,
    })
    box.write("a.png", Buffer.from(png(1), "base64"))
    return box.editor()
  }

  /**
   * Only a provider that Tandem does not know may have refused anything, and then nothing twice.
   * A lesson is kept once a request has succeeded with it, so each that fails for another cause may add one.
   */
  const expectLearnt = (box, failures = 0) => {
    const refusals = box.model.refusals.splice(0)
    const allowed = BUILT_IN[name] ? 0 : 1 + failures
    expect(refusals.filter((one) => refusals.filter((other) => other === one).length > allowed)).toEqual([])
  }

  test("runs calls side by side, counts tokens and takes back its reasoning", async ({ box }) => {
    const editor = await start(box, { effort: "max" })
    const calls = ["a", "b"].flatMap((word) => bash(`echo ${word} >> runs`).calls)
    box.model.will({ thinking: "Both at once.", calls }, bash("echo c >> runs"), { text: "Ran.", cachedTokens: 900 })

    expect(await editor.prompt()).toBe("end_turn")
    expect([box.read("runs"), editor.text()]).toEqual(["a\nb\nc\n", "Ran."])
    expect(editor.text("agent_thought_chunk")).toBe(reasoning ? "Both at once." : "")
    expect(editor.updates("usage_update").at(-1).used).toBe(1000)
    expectLearnt(box)
    await editor.prompt()
    expect(box.model.refusals).toEqual([])

    expect(await (await restart(box, editor)).prompt()).toBe("end_turn")
    const first = box.model.requests.at(-1).messages.find(({ role }) => role === "assistant")
    if (reasoning) expect(JSON.stringify(first[reasoning])).toContain("Both at once.")
    if (signsCalls) expect(first.tool_calls[0].extra_content.google.thought_signature).toMatch(/^[\da-f]{40}$/)
    expectLearnt(box)
  })

  test("prices cached tokens apart", async ({ box }) => {
    const editor = await start(box, { prices: { [model]: { input: 1000, output: 0, cacheRead: 100, cacheWrite: 0 } } })
    box.model.will({ text: "Counted.", inputTokens: 1000, cachedTokens: 9000 })
    await editor.prompt()
    expect(editor.updates("usage_update").at(-1).cost.amount).toBeCloseTo(1.9)
    expectLearnt(box)
  })

  test("goes on after images in a prompt and in a result", async ({ box }) => {
    const editor = await start(box)
    box.model.will(read("a.png"))

    expect(await editor.prompt([{ type: "text", text: "Compare." }, imagePart(png(2))])).toBe("end_turn")
    expect(box.model.sent().match(/iVBOR[\w+/=]+/g)).toEqual(refusesImages ? null : [png(2), png(1)])
    expect(box.model.sent()).toContain("Compare.")
    expectLearnt(box, 1)
  })

  test("takes over another provider's calls in mid-turn", async ({ box }) => {
    const editor = await start(box, { model: "claude-opus-5-6" })
    const work = { thinking: "Private", ...bash("echo ran >> runs") }
    box.model.will(() => chooseModel(editor, model).then(() => work), bash("echo again >> runs"))

    expect(await editor.prompt()).toBe("end_turn")
    expect(box.read("runs")).toBe("ran\nagain\n")
    expect(box.model.results()).toHaveLength(2)
    expect(box.model.sent()).toMatch(/echo ran/)
    expect(JSON.stringify(box.model.received.slice(1))).not.toContain("Private")
    expectLearnt(box)
  })

  test("takes a prompt that follows a result", async ({ box }) => {
    const editor = await start(box)
    box.model.will(bash("echo first"), { error: { status: 402, message: "Out of credit" } })

    await expect(editor.prompt()).rejects.toThrow("Out of credit")
    expect(await editor.prompt("Paid.")).toBe("end_turn")
    expect(box.model.sent()).toMatch(/first.*Paid\./)
    expectLearnt(box, 1)
  })

  test("has its error in mid-stream retried, and its overflow summarised", async ({ box }) => {
    const editor = await start(box)
    box.model.will({ text: "Lost", breaks: "overloaded" }, "Old answer.", { overflows: WINDOW })

    expect([await editor.prompt(), await editor.prompt()]).toEqual(["end_turn", "end_turn"])
    expect(editor.text()).toMatch(/Overloaded.*Retrying/)
    expect(box.model.sent()).toContain("A summary.")
    expectLearnt(box, 1)
  })

  if (signsCalls || reasoning === "reasoning_details") {
    test("goes on without a signature that has gone stale", async ({ box }) => {
      const editor = await start(box)
      box.model.will({ thinking: "Stale", text: "Kept.", ...bash("echo first") })
      await editor.prompt()
      expectLearnt(box)
      box.model.secret = "changed"

      expect([await editor.prompt(), await editor.prompt()]).toEqual(["end_turn", "end_turn"])
      expect(box.model.refusals.splice(0)).toHaveLength(1)
      expect(box.model.sent()).toMatch(/Kept\..*echo first/)
    })
  }
})
