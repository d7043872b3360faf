/** What only one of the APIs asks for. */
import { describe, expect } from "vitest"
import { bash, read } from "../support/calls.ts"
import { imagePart, png } from "../support/images.ts"
import { setUpProviders } from "../support/providers.ts"
import { test } from "../support/test.ts"

describe("Messages", () => {
  test("a refusal of many images for their size costs only the oldest", async ({ box }) => {
    const names = Array.from({ length: 20 }, (_, n) => `${n}.png`)
    names.forEach((name, n) => box.write(name, Buffer.from(png(n), "base64")))
    const editor = await box.editor()
    await editor.prompt([{ type: "text", text: "Precious" }, imagePart(png(0, 2))])
    box.model.will({ thinking: "Hm.", calls: names.flatMap((name) => read(name).calls) })
    box.model.will({ error: { status: 400, message: "The dimensions exceed the size for many-image requests." } })

    expect([await editor.prompt(), await editor.prompt()]).toEqual(["end_turn", "end_turn"])
    expect(box.model.sent()).not.toContain(png(0, 2))
    expect(box.model.sent()).toContain("Precious")
    expect(box.model.sent()).toContain(png(19))
  })

  test("the details of an error say which image to take out, and the others stay", async ({ box }) => {
    box.model.unreadable.push(png(2))
    const editor = await box.editor()
    await editor.prompt([imagePart(png(1))])

    expect(await editor.prompt([imagePart(png(2))])).toBe("end_turn")
    expect(box.model.refusals.splice(0)).toHaveLength(1)
    expect(box.model.sent()).toContain(png(1))
  })
})

describe("Responses", () => {
  const start = (box, settings = {}) => {
    setUpProviders(box, { model: "openai/gpt-5", ...settings })
    return box.editor()
  }

  test("a refusal is read in the server's words alone, and not with the provider's name", async ({ box }) => {
    const providers = { summaries: { api: "responses", baseUrl: `${box.model.url}/openai/v1`, apiKeyEnv: "PLAIN_KEY" } }
    const editor = await start(box, { providers, model: "summaries/gpt-5" })
    box.model.will({ error: { status: 400, message: "Not today." } })
    await expect(editor.prompt()).rejects.toThrow("Not today.")
    await editor.prompt()

    expect(box.model.requests.map(({ reasoning }) => reasoning?.summary)).toEqual(["auto", "auto"])
  })

  test("nothing is stored, schemas are not made strict, and a message keeps its phase", async ({ box }) => {
    const editor = await start(box)
    box.model.will({ text: "Looking.", ...bash("true") }, "Found.")
    await editor.prompt()
    await editor.prompt()

    const { store, tools, input } = box.model.requests.at(-1)
    expect([store, ...new Set(tools.map(({ strict }) => strict))]).toEqual([false, false])
    expect(input.flatMap(({ phase }) => phase ?? [])).toEqual(["commentary", "final_answer"])
  })

  test.for([
    ["the same in every reply", (frame) => frame.replace(/"(rs|fc|msg)_\w+"/g, '"$1_0"')],
    ["of a form that the API will not take back", (frame) => frame.replaceAll('"fc_', '"item_')],
  ])("ids of items that are %s do not wedge the session", async ([, change], { box }) => {
    const editor = await start(box)
    const step = { thinking: "Kept", ...bash("echo ran >> runs"), tamper: (frames) => frames.map(change) }
    box.model.will(step, step)

    expect([await editor.prompt(), await editor.prompt()]).toEqual(["end_turn", "end_turn"])
    expect(box.read("runs")).toBe("ran\nran\n")
    box.model.refusals.length = 0
    expect(await editor.prompt()).toBe("end_turn")
  })

  test("an item that a stream repeats goes back once", async ({ box }) => {
    const editor = await start(box)
    const repeatAll = (frames) => [...frames.slice(0, -1), ...frames]
    box.model.will({ thinking: "Once", text: "Said once.", ...bash("echo ran >> runs"), tamper: repeatAll })

    expect(await editor.prompt()).toBe("end_turn")
    expect(box.read("runs")).toBe("ran\n")
    expect(box.model.sent().match(/Said once/g)).toHaveLength(1)
  })

  test("a model that cannot reason works, whatever the effort", async ({ box }) => {
    const editor = await start(box, { model: "openai/gpt-4.1", effort: "high" })
    expect(await editor.prompt()).toBe("end_turn")
    box.model.refusals.length = 0
    expect(await editor.prompt()).toBe("end_turn")
  })

  test("an account that may not see summaries of reasoning goes without them", async ({ box }) => {
    const message = "Your organization must be verified to generate reasoning summaries."
    const error = { status: 400, message, param: "reasoning.summary", code: "unsupported_value" }
    box.model.otherwise = ({ reasoning }) => (reasoning?.summary ? { error } : { thinking: "Unseen", text: "Fine." })
    const editor = await start(box, { effort: "high" })

    expect([await editor.prompt(), await editor.prompt()]).toEqual(["end_turn", "end_turn"])
    expect(box.model.requests).toHaveLength(3)
    expect(box.model.requests.at(-1).reasoning.effort).toBe("high")
    expect(box.model.sent()).toContain("encrypted_content")
  })

  test("an exhausted quota is not waited for, though its status is 429", async ({ box }) => {
    const code = "insufficient_quota"
    box.model.will({ error: { status: 429, type: code, code, message: "You exceeded your current quota." } })
    await expect((await start(box)).prompt()).rejects.toThrow("current quota")
  })

  test("an overflow that comes as an event of the stream is met by a summary", async ({ box }) => {
    const editor = await start(box)
    const asOverflow = (frame) =>
      frame.replace("server_error", "context_length_exceeded").replace("Overloaded", "Your input is too large.")
    box.model.will("Old answer.", { breaks: "overloaded", tamper: (frames) => frames.map(asOverflow) })

    expect([await editor.prompt(), await editor.prompt()]).toEqual(["end_turn", "end_turn"])
    expect(box.model.sent()).toContain("A summary.")
  })
})
