import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

test("the plan always has priorities, replays, and goes back with an undo", async ({ box }) => {
  const editor = await box.editor()
  box.model.will(call("plan", { entries: [{ content: "Look", status: "in_progress" }] }))
  await editor.prompt()
  const second = await box.editor({ session: { sessionId: editor.sessionId } })
  expect(second.updates("plan")).toMatchObject([{ entries: [{ content: "Look", priority: "medium" }] }])
  await editor.prompt("/undo")
  expect([editor.updates("plan").at(-1).entries, editor.questions()]).toEqual([[], []])
})

test("ask gives the model the answer, or word that there was none", async ({ box }) => {
  const editor = await box.editor({ capabilities: { elicitation: { form: {} } } })
  for (const answer of [
    { action: "accept", content: { answer: "Postgres" } },
    { action: "decline" },
    { action: "cancel" },
  ]) {
    editor.answers["elicitation/create"] = () => answer
    box.model.will(call("ask", { question: "Which?", options: ["SQLite", "Postgres"] }), "Done.")
    await editor.prompt()
  }
  expect(editor.received("elicitation/create")[0].requestedSchema.properties.answer.enum).toEqual([
    "SQLite",
    "Postgres",
  ])
  expect(
    box.model
      .results()
      .map(({ text }) => text)
      .join("\n"),
  ).toMatch(/Postgres\n.*declined.*\n.*in your reply/)
})

test("without forms the model is told to ask in words", async ({ box }) => {
  const editor = await box.editor()
  box.model.will(call("ask", { question: "Which?" }))
  await editor.prompt()
  expect(box.model.results()[0].text).toContain("Ask the question in your reply")
})
