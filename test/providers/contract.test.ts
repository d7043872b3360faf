/** What holds on every model API, through the built command. The stand-in's own rules check each request besides. */
import { once } from "node:events"
import { describe, expect } from "vitest"
import { bash, read } from "../support/calls.ts"
import { imagePart, png } from "../support/images.ts"
import { APIS, restart, setUpProviders, WINDOW } from "../support/providers.ts"
import { test } from "../support/test.ts"

const COUNT_RUN = bash("echo ran >> runs")

const historyOf = (request) => request.messages ?? request.input
const withoutMarkers = (value) => JSON.stringify(value, (key, field) => (key === "cache_control" ? undefined : field))

/** Where each API has the same things. */
const FIELDS = {
  messages: {
    effort: (request) => request.output_config?.effort,
    reasoning: (request) => request.messages.flatMap(({ content }) => content.flatMap((block) => block.thinking ?? [])),
  },
  chat: {
    effort: (request) => request.reasoning_effort,
    reasoning: (request) => request.messages.flatMap((message) => message.reasoning_content ?? []),
  },
  responses: {
    effort: (request) => request.reasoning?.effort,
    reasoning: (request) => request.input.flatMap(({ summary = [] }) => summary.map(({ text }) => text)),
  },
}

describe.each(APIS)("$api", ({ api, provider, model }) => {
  const fields = FIELDS[api]
  const start = (box, settings = {}) => {
    setUpProviders(box, { model, ...settings })
    return box.editor()
  }

  describe("a reply", () => {
    test("is shown as it arrives, with its reasoning apart", async ({ box }) => {
      const editor = await start(box)
      const isShown = () => editor.until(() => editor.text() === "Naïve ").then(() => {})
      box.model.will({ thinking: "Let me think.", text: ["Naïve ", isShown, "\ud83d", "\ude00"] })

      expect(await editor.prompt()).toBe("end_turn")
      expect([editor.text("agent_thought_chunk"), editor.text()]).toEqual(["Let me think.", "Naïve 😀"])
    })

    test("with several calls has each one run and answered, in order", async ({ box }) => {
      for (const name of ["a", "b"]) box.write(name, `in ${name}`)
      const editor = await start(box)
      box.model.will({ text: "All at once.", calls: ["a", "absent", "b"].flatMap((name) => read(name).calls) })

      expect(await editor.prompt()).toBe("end_turn")
      expect(editor.cards().map(({ status }) => status)).toEqual(["completed", "failed", "completed"])
      expect(box.model.results().map(({ text }) => text)).toEqual(
        ["in a", "absent", "in b"].map((part) => expect.stringContaining(part)),
      )
    })

    test("ends at its last event, though the connection stays open", async ({ box }) => {
      const editor = await start(box)
      box.model.will({ ...COUNT_RUN, lingers: true }, { text: "Over.", inputTokens: 777, lingers: true })

      expect(await editor.prompt()).toBe("end_turn")
      expect([editor.text(), box.read("runs")]).toEqual(["Over.", "ran\n"])
      expect(editor.updates("usage_update").at(-1).used).toBe(777)
      while (box.model.aborted < 2) await once(box.model, "aborted")
    })

    test("may be one JSON body in place of a stream", async ({ box }) => {
      const editor = await start(box)
      box.model.will(
        { whole: true, thinking: "Whole thought.", text: "First. ", ...COUNT_RUN },
        { whole: true, text: "Second.", inputTokens: 777 },
      )

      expect(await editor.prompt()).toBe("end_turn")
      expect(editor.text()).toMatch(/^First\.\s+Second\.$/)
      expect([editor.text("agent_thought_chunk"), box.read("runs")]).toEqual(["Whole thought.", "ran\n"])
      expect(fields.reasoning(box.model.requests.at(-1))).toEqual(["Whole thought."])
      expect(editor.updates("usage_update").at(-1).used).toBe(777)
    })

    test("that is blank, or only reasoning, leaves the session usable", async ({ box }) => {
      const editor = await start(box)
      box.model.will({}, " \n", { thinking: "Only this." }, { thinking: "And this.", text: " " }, "Cut \ud83d")
      for (let turn = 0; turn < 6; turn++) expect(await editor.prompt()).toBe("end_turn")
    })

    test("that repeats an id, or has an odd one, still has its calls paired", async ({ box }) => {
      const editor = await start(box)
      const withId = (id) => ({ thinking: "Hm.", calls: [{ ...COUNT_RUN.calls[0], id }] })
      box.model.will(...["call_0", "call_0", "functions.bash:0", "x".repeat(100)].map(withId))

      expect(await editor.prompt()).toBe("end_turn")
      expect([box.read("runs"), box.model.results().length]).toEqual(["ran\n".repeat(4), 4])
    })

    test("that runs out of tokens is taken up where it stopped", async ({ box }) => {
      const editor = await start(box)
      box.model.will({ text: "It began", stop: "max_tokens" }, ", and ended.")
      expect([await editor.prompt(), editor.text()]).toEqual(["end_turn", "It began, and ended."])
    })

    test.for([
      ["is cut off", "max_tokens", "Split the work"],
      ["is not JSON", "tool_use", "JSON"],
    ])("whose call %s runs nothing, and the model is told", async ([, stop, advice], { box }) => {
      const editor = await start(box)
      box.model.will({ thinking: "Hm.", calls: [{ name: "bash", json: '{"command": "touch ran' }], stop })

      expect(await editor.prompt()).toBe("end_turn")
      expect(box.exists("ran")).toBe(false)
      expect(box.model.results()).toMatchObject([{ text: expect.stringContaining(advice) }])
    })

    test.for([
      ["the model's reason", { refusal: "That would do harm." }, "That would do harm."],
      ["no reason", { stop: "refusal" }, ""],
    ])("that is a refusal with %s runs nothing, and the next turn works", async ([, refusal, shown], { box }) => {
      const editor = await start(box)
      box.model.will({ ...COUNT_RUN, ...refusal })

      expect(await editor.prompt("Unwelcome")).toBe("refusal")
      expect(editor.text()).toContain(shown)
      expect(await editor.prompt()).toBe("end_turn")
      expect(box.exists("runs")).toBe(false)
      expect(box.model.sent()).not.toContain("Unwelcome")
    })

    test("is counted and priced, with cached tokens counted once", async ({ box }) => {
      const price = { input: 1000, output: 20_000, cacheRead: 100, cacheWrite: 0 }
      const editor = await start(box, { prices: { [model]: price } })
      box.model.will({ text: "Counted.", inputTokens: 1000, cachedTokens: 9000 })
      await editor.prompt()

      expect(editor.updates("usage_update").at(-1)).toMatchObject({
        used: 10_000,
        size: WINDOW,
        cost: { amount: expect.closeTo(1 + 0.9 + 0.1) },
      })
    })
  })

  describe("a request", () => {
    test("gives reasoning back exactly, also after a restart", async ({ box }) => {
      const thoughts = [" First,\n\nwith “odd” spacing. ", "Second."]
      const editor = await start(box)
      box.model.will({ thinking: thoughts[0], ...COUNT_RUN }, { thinking: thoughts[1], text: "Ran." })
      await editor.prompt()
      expect(fields.reasoning(box.model.requests.at(-1))).toEqual(thoughts.slice(0, 1))

      await (await restart(box, editor)).prompt()
      expect(fields.reasoning(box.model.requests.at(-1))).toEqual(thoughts)
    })

    test("has the images of prompts and of results", async ({ box }) => {
      const images = [png(1), png(2), png(3)]
      for (const n of [1, 2]) box.write(`${n}.png`, Buffer.from(images[n], "base64"))
      const editor = await start(box)
      box.model.will({ calls: ["1.png", "2.png"].flatMap((name) => read(name).calls) })

      expect(await editor.prompt([{ type: "text", text: "Compare." }, imagePart(images[0])])).toBe("end_turn")
      expect(box.model.sent().match(/iVBOR[\w+/=]+/g)).toEqual(images)
    })

    test("has the chosen effort, and none by default", async ({ box }) => {
      const editor = await start(box)
      for (const value of ["default", "low", "high"]) {
        await editor.send("session/set_config_option", { configId: "effort", value })
        await editor.prompt()
      }
      expect(box.model.requests.map(fields.effort)).toEqual([undefined, "low", "high"])
    })

    test("extends the last one byte for byte, and asks for the cache, also after a restart", async ({ box }) => {
      box.write("a.png", Buffer.from(png(1), "base64"))
      const editor = await start(box)
      box.model.will({ thinking: "Hm.", text: "Looking.", ...read("a.png") }, COUNT_RUN, "Seen.")
      await editor.prompt()
      await editor.prompt()
      await (await restart(box, editor)).prompt()

      const { requests } = box.model
      expect(requests).toHaveLength(5)
      for (const [index, later] of requests.slice(1).entries()) {
        const { length } = historyOf(requests[index])
        const cut = { ...later, [later.input ? "input" : "messages"]: historyOf(later).slice(0, length) }
        expect(withoutMarkers(cut)).toBe(withoutMarkers(requests[index]))
      }
      for (const request of requests) {
        if (api === "messages") expect(request.messages.at(-1).content.at(-1)).toHaveProperty("cache_control")
        else expect(request.prompt_cache_key).toEqual(expect.any(String))
      }
    })

    test.for([
      ["reasoning", { thinking: "Half a thought" }, "agent_thought_chunk"],
      ["text", { thinking: "Hm.", text: "Half a word" }, "agent_message_chunk"],
    ])("is aborted by a cancel in the midst of %s, and the next works", async ([, reply, kind], { box }) => {
      const editor = await start(box)
      box.model.will({ ...reply, breaks: "hang" })
      const [turn, aborted] = [editor.prompt(), once(box.model, "aborted")]
      await editor.until(() => editor.text(kind))
      await editor.cancel()

      expect(await turn).toBe("cancelled")
      await aborted
      expect(await editor.prompt()).toBe("end_turn")
      expect(box.model.sent()).not.toContain("Half a thought")
    })
  })

  describe("a failure", () => {
    test.for(["reset", "end", "overloaded"])(
      "in mid-stream (%s) is retried in the open, and no call runs twice",
      async (breaks, { box }) => {
        const editor = await start(box)
        box.model.will({ thinking: "Lost thought", text: "Lost words", ...COUNT_RUN, breaks }, COUNT_RUN, "Whole.")

        expect(await editor.prompt()).toBe("end_turn")
        expect(editor.text()).toMatch(/Retrying.*Whole\.$/s)
        expect(box.read("runs")).toBe("ran\n")
        expect(box.model.sent()).not.toMatch(/Lost|Retrying/)
        expect(editor.cards().filter(({ status }) => status !== "completed" && status !== "failed")).toEqual([])
      },
    )

    test.for([429, 500])("with status %i is retried", async (status, { box }) => {
      const editor = await start(box)
      box.model.will({ error: { status, message: "Too busy" } })
      expect(await editor.prompt()).toBe("end_turn")
      expect(editor.text()).toMatch(/Too busy.*Retrying.*Done\.$/s)
    })

    test.for([
      [400, -32603],
      [401, -32000],
      [403, -32603],
      [404, -32603],
    ])("with status %i has the provider's name, words and request id", async ([status, code], { box }) => {
      const editor = await start(box)
      box.model.will({ error: { status, message: "Ask your administrator" } })
      const error = await editor.prompt().catch((failure) => failure)

      expect(error.code).toBe(code)
      expect(error.message.toLowerCase()).toContain(provider)
      expect(error.message).toContain("Ask your administrator")
      expect(error.message).toContain(box.model.received[0].id)
      expect(error.message.includes("tandem login")).toBe(status === 401)
      expect(box.model.received).toHaveLength(1)
      expect(await editor.prompt()).toBe("end_turn")
    })

    test("for overflow is met by a summary, and the request in hand goes on", async ({ box }) => {
      const editor = await start(box)
      box.model.will({ thinking: "Hm.", text: "Old answer." }, COUNT_RUN, { overflows: WINDOW })
      await editor.prompt("Old question")

      expect(await editor.prompt("The request in hand")).toBe("end_turn")
      expect(JSON.stringify(box.model.summaries)).toContain("Old answer.")
      expect(box.model.sent()).toMatch(/A summary\..*The request in hand/)
      expect(box.model.sent()).not.toContain("Old answer.")
      expect(box.read("runs")).toBe("ran\n")
    })

    test("for a corrupt image costs only images, and only once", async ({ box }) => {
      box.write("a.png", Buffer.from(png(1), "base64"))
      box.model.unreadable.push(png(1))
      const editor = await start(box)
      box.model.will({ thinking: "Hm.", text: "Looking.", ...read("a.png") })

      expect([await editor.prompt("Precious"), await editor.prompt()]).toEqual(["end_turn", "end_turn"])
      expect(box.model.refusals.splice(0)).toHaveLength(1)
      expect(box.model.sent()).toMatch(/Precious.*Looking\./)
    })

    // Chat's `reasoning_content` has no seal. The servers that add one are in `flavours.test.ts`.
    test.skipIf(api === "chat")("for a stale seal costs only the reasoning, and only once", async ({ box }) => {
      const editor = await start(box)
      box.model.will({ thinking: "Stale", text: "Kept.", ...COUNT_RUN })
      await editor.prompt()
      box.model.secret = "changed"

      expect([await editor.prompt(), await editor.prompt()]).toEqual(["end_turn", "end_turn"])
      expect(box.model.refusals.splice(0)).toHaveLength(1)
      expect(box.model.sent()).toMatch(/Kept\..*echo ran/)
    })

    test("that names one message costs only that message", async ({ box }) => {
      const editor = await start(box)
      box.model.will({ thinking: "Hm.", text: "Kept.", calls: ["a", "b"].flatMap((name) => read(name).calls) }, "Read.")
      box.model.otherwise = (request) => {
        const at = historyOf(request).findIndex((item) => JSON.stringify(item).includes("Poison"))
        const param = { messages: `messages.${at}`, chat: `messages[${at}]`, responses: `input[${at}]` }[api]
        return at < 0 ? "Fine." : { error: { status: 400, message: `Invalid '${param}': not allowed.`, param } }
      }
      await editor.prompt("Precious")

      expect(await editor.prompt("Poison")).toBe("end_turn")
      expect(box.model.sent()).toMatch(/Precious.*Kept\..*Read\./)
    })
  })
})
