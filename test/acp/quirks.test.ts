import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { correctPrompt } from "../../src/acp/quirks/code-companion.ts"
import { machine, projectFolder, texts } from "./in-memory.ts"

const RULES = "Sharing `RULES.md`:\n\n---\nUse tabs.\n---"

it("a command behind other text comes first only for CodeCompanion", () => {
  const prompt = texts("Rename it", "/undo")
  expect(correctPrompt("CodeCompanion.nvim", prompt)).toMatchObject([{ text: "/undo" }, { type: "resource" }])
  for (const name of ["zed", undefined]) expect(correctPrompt(name, prompt)).toEqual(prompt)
})

it("CodeCompanion is known under another name by the text that it shares", () => {
  expect(correctPrompt("my-adapter", texts(RULES, "Rename it", "/undo"))).toEqual([
    { type: "text", text: "/undo" },
    { type: "resource", resource: { uri: "rules:RULES.md", text: "Use tabs." } },
    { type: "resource", resource: { uri: "message:earlier", text: "Rename it" } },
  ])
})

it("such text is no mark when it is the user's own words", () => {
  const prompt = texts("Look at this", RULES)
  expect(correctPrompt("zed", prompt)).toEqual(prompt)
})

it.effect("a holder corrects the prompts of a relayed CodeCompanion, and not those of its own client", () =>
  Effect.gen(function* () {
    const start = yield* machine
    const cwd = yield* projectFolder
    const zed = yield* (yield* start("first", ["The model was asked."])).connect({ clientInfo: { name: "zed" } })
    const { sessionId } = yield* zed.request("session/new", { cwd })
    const neovim = yield* (yield* start("second")).connect({ clientInfo: { name: "CodeCompanion.nvim" } })
    yield* neovim.request("session/load", { sessionId, cwd })

    yield* neovim.prompt(sessionId, "Rename it", "/redo")
    expect(neovim.text()).toMatch(/nothing to redo/i)
    yield* zed.prompt(sessionId, "Rename it", "/redo")
    expect(zed.text()).toContain("The model was asked.")
  }),
)
