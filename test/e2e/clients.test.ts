/** Habits of particular clients, beyond those of their files. */
import { RequestError } from "@agentclientprotocol/sdk"
import { expect } from "vitest"
import { edit, failure, play, read, success } from "../support/calls.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const texts = (...all: Array<string>) => all.map((text) => ({ type: "text", text }))
const RULES = "Sharing `RULES.md`:\n\n---\nUse tabs.\n\n---"

test("context before the user's words hides no command and is no title", async ({ box }) => {
  box.write(".tandem/commands/review.md", "Look hard at $ARGUMENTS")
  const editor = await box.editor()
  await editor.prompt(texts(RULES, `Sharing the following file as context: ${box.path("a.ts")}`, "/review"))
  expect(box.model.sent()).toContain(`Look hard at ${box.path("a.ts")}`)
  expect(box.model.sent()).toContain("Use tabs.")
  expect((await editor.request("session/list")).sessions).toMatchObject([{ title: "/review" }])

  await editor.prompt(texts(RULES, "/undo"))
  expect(editor.text()).toContain("Undid `/review`")
})

test("a command behind a prompt that is sent again is still a command", async ({ box }) => {
  const editor = box.connect()
  await editor.request("initialize", {
    protocolVersion: 1,
    clientInfo: { name: "CodeCompanion.nvim", version: "1.0.0" },
  })
  await editor.open({ cwd: box.cwd })
  await editor.prompt("Rename it")
  await editor.prompt(texts(RULES, "Rename it", "/undo"))
  expect(editor.text()).toContain("Undid `Rename it`")
  expect(box.model.requests).toHaveLength(1)

  await editor.prompt(texts("What does this do: ", "/redo"))
  expect(box.model.sent()).toContain("/redo")
  await editor.prompt(texts("Clean up", "/tmp is full"))
  expect(box.model.sent()).toMatch(/tmp is full.*Clean up/)
})

test("the user's own words stay words, whatever they look like", async ({ box }) => {
  await (await box.editor()).prompt(RULES)
  expect(box.model.requests[0].messages[0].content.at(-1).text).toBe(RULES)
})

test.for([{ details: "The file is locked" }, "The file is locked"])(
  "the model hears the cause in a client's error data %j, and the disk is left alone",
  async (data, { box }) => {
    box.write("f", "a\n")
    const editor = await box.editor({ buffers: {} })
    const refuse = () => Promise.reject(new RequestError(-32603, "Internal error", data))
    editor.answers["fs/write_text_file"] = refuse
    expect(await play(box, editor, edit("f", "a", "b"))).toEqual([failure("The file is locked")])
    editor.answers["fs/read_text_file"] = refuse
    expect(await play(box, editor, read("f"))).toEqual([failure("The file is locked")])
    expect(box.read("f")).toBe("a\n")
  },
)

test("grep searches the buffer of the file that it is given, saved or not", async ({ box }) => {
  box.write("saved", "old needle\n")
  const buffers = { [box.path("new")]: "a\nneedle\n", [box.path("saved")]: "fresh needle\n" }
  const searches = [{ path: "new" }, { path: "saved" }, { path: "new", glob: "*.ts" }, { path: "gone" }]
  const calls = searches.map((input) => call("grep", { pattern: "needle", ...input }))
  expect(await play(box, await box.editor({ buffers }), ...calls)).toEqual([
    { failed: false, text: "new\n2:needle" },
    { failed: false, text: "saved\n1:fresh needle" },
    success("No matches"),
    failure("does not exist"),
  ])
})

test("a client that attached again serves files over its newest connection", async ({ box }) => {
  const bystander = await box.editor()
  const attach = async (content: string) => {
    const editor = box.connect()
    editor.answers["fs/read_text_file"] = () => ({ content })
    const clientCapabilities = { fs: { readTextFile: true } }
    await editor.request("initialize", { protocolVersion: 1, clientCapabilities, _meta: { tandem: { client: "one" } } })
    await editor.open({ cwd: box.cwd, sessionId: bystander.sessionId })
    return editor
  }
  const [old, fresh] = [await attach("old\n"), await attach("fresh\n")]
  expect(await play(box, fresh, read("f"))).toEqual([success("fresh")])
  expect(await play(box, bystander, read("g"))).toEqual([success("fresh")])
  expect(old.received("fs/read_text_file")).toEqual([])
})
