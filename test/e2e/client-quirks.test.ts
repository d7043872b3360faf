/** What Zed, agent-shell and avante are sent, and what is made of what they send. */
import * as fs from "node:fs"
import { marked } from "marked"
import { expect } from "vitest"
import { bash, edit, failure, play, read, success, write } from "../support/calls.ts"
import { never } from "../support/editor.ts"
import { test } from "../support/test.ts"

const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'" }
/** The text that is left once Markdown is rendered. */
const rendered = (markdown: string) =>
  marked
    .parse(markdown, { async: false })
    .replace(/<[^>]*>/g, "")
    .replace(/&(amp|lt|gt|quot|#39);/g, (_, name) => ENTITIES[name])
    .trim()

test("titles, option names and output survive Markdown where it is rendered, and are plain elsewhere", async ({
  box,
}) => {
  // Long enough to be stored apart from the log.
  box.write("__init__.py", "# *a* <b>\n```\n[c](d) __e__\n".repeat(1000))
  const shell = await box.editor({ name: "agent-shell" })
  await play(
    box,
    shell,
    read("__init__.py"),
    write("__main__.py", "x"),
    bash("echo __a__ *b* && touch `echo c`"),
    bash("echo a && touch b"),
  )
  const session = { sessionId: shell.sessionId }
  const [zed, plain] = await Promise.all([box.editor({ name: "zed", session }), box.editor({ session })])

  const cards = plain.cards()
  const outputs = (editor) => editor.cards().map(({ content }) => content.at(-1).content.text)
  expect(cards[0].title).toBe("Read __init__.py")
  expect(outputs(plain)).toEqual(cards.map(({ rawOutput }) => rawOutput.output))
  for (const editor of [shell, zed]) {
    expect(outputs(editor).map(rendered)).toEqual(outputs(plain).map((text) => text.trim()))
    expect(editor.cards().map(({ rawOutput }) => rawOutput)).toEqual(cards.map(({ rawOutput }) => rawOutput))
  }
  const titles = cards.map(({ title }) => title)
  expect(shell.cards().map(({ title }) => rendered(title))).toEqual(titles)
  expect(zed.cards().map(({ title, kind }) => (kind === "read" ? rendered(title) : title))).toEqual(titles)
  expect(shell.questions().map(({ toolCall }) => rendered(toolCall.title))).toEqual(titles.slice(1))
  expect(rendered(shell.questions().at(-1).options[1].name)).toContain("bash(echo a *), bash(touch b *)")
})

test("agent-shell gets another front end's prompt as a quote, and a replay as the user's own", async ({ box }) => {
  const shell = await box.editor({ name: "agent-shell" })
  const session = { sessionId: shell.sessionId }
  await (await box.editor({ session })).prompt("One\nand two")
  await shell.until(() => shell.text().includes("Done."))
  expect(shell.text()).toContain("> One\n> and two\n\nDone.")
  expect(shell.updates("user_message_chunk")).toEqual([])
  await shell.open({ cwd: box.cwd, ...session })
  expect(shell.text("user_message_chunk")).toBe("One\nand two")
})

test("undo does not put back the link with which Emacs locked a file", async ({ box }) => {
  box.write("f", "a\n")
  fs.symlinkSync("user@host.1", box.path(".#f"))
  const editor = await box.editor({ args: ["--yes"] })
  await play(box, editor, bash("echo b > f; rm .#f"))
  await editor.prompt("/undo")
  expect([box.read("f"), fs.readdirSync(box.cwd)]).toEqual(["a\n", ["f"]])
})

const wrapped = (box, ...messages: Array<string>) => [
  { type: "resource_link", uri: `file://${box.path("open.ts")}`, name: "open.ts" },
  { type: "text", text: "<selected_code>\n<path>open.ts</path>\n<snippet>let x</snippet>\n</selected_code>" },
  ...messages.map((text) => ({ type: "text", text: `<previous_user_message>${text}</previous_user_message>` })),
  {
    type: "text",
    text: "<system_context>Continuing from previous session with 2 recent user messages</system_context>",
  },
]
const timesSent = (box, ...words: Array<string>) => words.map((word) => box.model.sent().split(word).length - 1)

test("avante's prompts give a clean title and working commands, and each is given to the model once", async ({
  box,
}) => {
  const editor = await box.editor()
  await editor.prompt(wrapped(box, "APPLE"))
  expect(box.model.sent()).toMatch(/APPLE.*open\.ts.*let x/)
  await editor.prompt(wrapped(box, "CHERRY", "TYPED-MEANWHILE", "APPLE"))
  await editor.prompt(wrapped(box, "APPLE", "CHERRY", "TYPED-MEANWHILE", "APPLE"))
  expect(timesSent(box, "APPLE", "CHERRY", "TYPED-MEANWHILE", "previous")).toEqual([2, 1, 1, 0])
  await editor.prompt(wrapped(box, "/undo", "APPLE", "CHERRY"))
  await editor.prompt(wrapped(box, "/undo", "/undo", "APPLE"))
  expect(editor.text()).toMatch(/Undid `APPLE`.*Undid `CHERRY`/s)
  expect((await editor.request("session/list")).sessions).toMatchObject([{ title: "APPLE" }])
})

test("after a restart avante's newest words are found wherever they are, even if they were said before", async ({
  box,
}) => {
  const first = await box.editor()
  await first.prompt(wrapped(box, "APPLE"))
  await first.prompt(wrapped(box, "CHERRY", "APPLE"))
  const again = await box.editor({ session: { sessionId: first.sessionId } })
  await again.prompt(wrapped(box, "CHERRY", "APPLE"))
  await again.prompt(wrapped(box, "CHERRY", "PLUM", "APPLE"))
  await again.prompt(wrapped(box, "CHERRY", "PLUM", "PLUM"))
  expect(timesSent(box, "APPLE", "CHERRY", "PLUM")).toEqual([2, 1, 2])
})

test("a write that is saved and never answered counts as made, and its old buffer is not written back", async ({
  box,
}) => {
  box.write("f", "a\nb\n")
  const editor = await box.editor({
    buffers: { [box.path("f")]: "a\nb\nunsaved" },
    env: { TANDEM_EDITOR_TIMEOUT_MS: "600000" },
  })
  editor.answers["fs/write_text_file"] = ({ path, content }) => (fs.writeFileSync(path, content), never())
  expect(await play(box, editor, edit("f", "a\nb", "A\nb"), edit("f", "b", "B"))).toEqual([
    success("Changed"),
    success(),
  ])
  expect(box.read("f")).toBe("A\nB\nunsaved\n")
  await editor.prompt("/undo")
  expect(box.read("f")).toBe("a\nb\nunsaved\n")
})

test("another program's write does not pass for the one that the editor has not answered", async ({ box }) => {
  const editor = await box.editor({ buffers: {}, args: ["--yes"], env: { TANDEM_EDITOR_TIMEOUT_MS: "1500" } })
  editor.answers["fs/write_text_file"] = ({ path }) => (fs.writeFileSync(path, "other\n"), never())
  expect(await play(box, editor, write("f", "mine\n"))).toEqual([failure("did not answer fs/write_text_file")])
})
