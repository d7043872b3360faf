import { expect } from "vitest"
import { never, select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { ARMED, KEY, test, times } from "./terminal.ts"

test("one key allows, rejects, or allows for good", async ({ box, open }) => {
  const terminal = await open()
  const touch = (name: string) => call("bash", { command: `touch ${name}` })
  box.model.will(touch("a"), touch("b"), touch("c"), touch("d"), touch("d"))
  terminal.send("Go")
  for (const [name, keys] of [
    ["a", "y"],
    ["b", "n"],
    ["c", KEY.down + KEY.down + KEY.enter],
    ["d", "2"],
  ]) {
    await terminal.shows(new RegExp(`┃ \\$ touch ${name}[^]*${ARMED}`))
    terminal.type(keys)
  }

  expect(await terminal.shows("Done.")).not.toContain("┃")
  expect(["a", "b", "c", "d"].filter((name) => box.exists(name))).toEqual(["a", "d"])
})

test("auto mode is offered with the first question about a command, and a yes holds for later sessions", async ({
  box,
  open,
}) => {
  const terminal = await open()
  box.model.will(call("bash", { command: "touch a" }))
  terminal.send("Go")
  await terminal.shows(new RegExp(`6.* use auto mode[^]*${ARMED}`))
  terminal.type("6")
  await terminal.shows(/Done\.[^]*Auto · /)

  expect(box.exists("a")).toBe(true)
  await (await open()).shows("Auto · ")
  await (await open({ args: ["--mode", "plan"] })).shows("Plan · ")
})

test("auto mode is not offered a second time", async ({ box, open }) => {
  const terminal = await open()
  box.model.will(call("bash", { command: "touch a" }), call("bash", { command: "touch b" }))
  terminal.send("Go")
  await terminal.shows(new RegExp(`use auto mode[^]*${ARMED}`))
  terminal.type("y")
  expect(await terminal.shows(new RegExp(`┃ \\$ touch b[^]*${ARMED}`))).not.toContain("auto mode")
})

test("an answer can be saved for the project from the question", async ({ box, open }) => {
  const terminal = await open()
  box.model.will(call("bash", { command: "touch ./a" }), "Done.", call("bash", { command: "touch ./b" }), "Again.")
  terminal.send("Go")
  await terminal.shows(new RegExp(`5.*in this project[^]*${ARMED}`))
  terminal.type("5")
  await terminal.shows("Done.")

  const editor = await box.editor()
  await editor.prompt()
  expect([box.exists("b"), editor.questions()]).toEqual([true, []])
})

test("keys meant for the draft never answer", async ({ box, open }) => {
  const terminal = await open()
  box.model.will(async () => (await terminal.shows("› sa"), call("bash", { command: "touch ran" })))
  terminal.send("Go")
  terminal.type("sa")
  await terminal.shows("Run this command?")
  terminal.type("y")
  await terminal.shows("› say")

  const clear = () => (terminal.type(KEY.ctrlC), terminal.shows(ARMED))
  await clear()
  terminal.paste("y")
  await terminal.shows("› y")
  await clear()
  terminal.type("yes 1")
  await terminal.shows("› yes 1")
  expect(box.exists("ran")).toBe(false)

  terminal.type(KEY.tab)
  await terminal.shows(ARMED)
  terminal.type("y")
  expect(await terminal.shows("Done.")).toContain("› yes 1")
  expect(box.exists("ran")).toBe(true)
})

test("a question shows all of a tall command, and spells out what would be hidden", async ({ box, open }) => {
  const terminal = await open({ rows: 16, columns: 60 })
  const lines = Array.from({ length: 50 }, (_, index) => `echo ${index};`)
  box.model.will(
    call("bash", { command: [...lines, `echo ${"x".repeat(200)}`, "touch a #\r\x1b[2Kls\u202e\u200b"].join("\n") }),
  )
  terminal.send("Go")

  const text = await terminal.shows(ARMED)
  for (const line of lines) expect(times(text, line), line).toBe(1)
  expect(text.replace(/\n┃ {3}/g, "")).toContain("x".repeat(200))
  expect(text).toContain("touch a #^M^[[2Kls<U+202E><U+200B>")
})

test("a question shows all of a long diff, and Esc withdraws it", async ({ box, open }) => {
  const terminal = await open()
  const lines = Array.from({ length: 100 }, (_, index) => `row ${index};`)
  box.model.will(call("write", { path: "a.txt", content: `${lines.join("\n")}\n` }))
  terminal.send("Go")
  const text = await terminal.shows(ARMED)
  for (const [index, line] of lines.entries()) expect(text).toContain(`${index + 1} + ${line}`)

  terminal.type(KEY.escape)
  expect(await terminal.shows("Stopped.")).not.toContain("Allow")
  expect(box.exists("a.txt")).toBe(false)
})

test("the terminal joins an editor's live turn by an id's prefix, and answers for it", async ({ box, open }) => {
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  box.model.will({ text: "I need a file.", ...call("bash", { command: "touch ran" }) })
  const turn = editor.prompt("From the editor")
  await editor.until(() => editor.questions().length > 0)

  const terminal = await open({ args: ["attach", editor.sessionId.slice(0, 6)] }, ARMED)
  expect(terminal.text()).toContain("› From the editor\n\n  I need a file.")
  terminal.type("y")
  expect(await turn).toBe("end_turn")
  await terminal.shows("Done.")
  expect(box.exists("ran")).toBe(true)
})

test("a question answered elsewhere disappears, and a watcher that leaves stops nothing", async ({ box, open }) => {
  const editor = await box.editor()
  let answer
  editor.answers["session/request_permission"] = () => new Promise((resolve) => (answer = resolve))
  box.model.will(call("bash", { command: "touch a" }), call("bash", { command: "touch b" }))
  const turn = editor.prompt()
  await editor.until(() => editor.questions().length === 1)
  const terminal = await open({ args: ["attach", editor.sessionId] }, "┃ $ touch a")

  answer(select("allow")())
  expect(await terminal.shows("┃ $ touch b")).not.toContain("┃ $ touch a")
  terminal.type(KEY.ctrlC, KEY.ctrlC)
  expect(await terminal.ended()).toEqual({ code: 0, restored: true })
  answer(select("allow")())
  expect(await turn).toBe("end_turn")
  expect(box.exists("b")).toBe(true)
})

test("the model's question takes a choice or words, but not an older draft", async ({ box, open }) => {
  const terminal = await open()
  box.model.will(call("ask", { question: "Which colour?", options: ["Red", "Blue"] }), async () => {
    terminal.type("an aside")
    await terminal.shows("› an aside")
    return call("ask", { question: "How many?" })
  })
  terminal.send("Go")
  await terminal.shows(ARMED)
  terminal.type("2")
  await terminal.shows("┃ How many?")
  terminal.type(KEY.enter)
  await terminal.shows("Write your answer")
  terminal.send("12")

  await terminal.shows("Done.")
  expect(box.model.results().map(({ text }) => text)).toEqual(["The user answered: Blue", "The user answered: 12"])
  expect(box.model.sent()).toContain("an aside")
})
