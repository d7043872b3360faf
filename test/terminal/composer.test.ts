import * as fs from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { API_KEY, type Sandbox } from "../support/sandbox.ts"
import { ARMED, KEY, test } from "./terminal.ts"

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

const lastWords = (box: Sandbox): string => box.model.requests.at(-1).messages.at(-1).content.at(-1).text

/** Gives its folder, which is outside the project. */
const program = (box: Sandbox, name: string, script: string) => {
  const folder = join(box.root, "bin")
  fs.mkdirSync(folder, { recursive: true })
  fs.writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 })
  return folder
}

test("a paste is sent as it was, short or long, and again when it is recalled", async ({ box, open }) => {
  const terminal = await open()
  const short = "  name\tqty\f\n\x1b[31m$& [paste #1 2 chars]\t\n"
  box.model.will("One.", "Two.", "Three.", "Four.")
  terminal.paste(short)
  await terminal.shows("name⇥qty␌")
  terminal.type(KEY.enter)
  await terminal.shows(/One\.[^]*Ask anything/)
  expect(lastWords(box)).toBe(short)

  terminal.type(KEY.up, KEY.enter)
  await terminal.shows(/Two\.[^]*Ask anything/)
  expect(lastWords(box)).toBe(short)

  terminal.type("src")
  terminal.paste(`/${short.repeat(20)}`)
  terminal.type(KEY.enter)
  await terminal.shows(/Three\.[^]*Ask anything/)
  expect(lastWords(box)).toBe(`src/${short.repeat(20)}`)

  terminal.paste("!touch ran")
  terminal.type(KEY.enter)
  await terminal.shows("Four.")
  expect([lastWords(box), box.exists("ran")]).toEqual(["!touch ran", false])
})

test("@ completes and attaches, and Ctrl-V adds the clipboard's image", async ({ box, open }) => {
  box.write("docs/my notes.md", "NOTE-TEXT")
  box.write("a.txt", "A-TEXT")
  const reader = process.platform === "darwin" ? "pngpaste" : "wl-paste"
  const PATH = `${program(box, reader, `echo ${PNG} | base64 -d`)}:${process.env.PATH}`
  const terminal = await open({ env: { PATH } })
  terminal.type("See @note")
  await terminal.shows("▸ docs/my notes.md")
  terminal.type(KEY.tab, KEY.ctrlV, "and @a")
  await terminal.shows("▸ a.txt")
  terminal.type(".txt", KEY.enter)

  expect(await terminal.shows("Done.")).toMatch(
    /› See @"docs\/my notes.md" \[image \w{6}\] and @a.txt\n {2}\+ my notes.md, a.txt, \[image\]/,
  )
  for (const part of ["NOTE-TEXT", "A-TEXT", PNG]) expect(box.model.sent()).toContain(part)
})

test("! runs a command, shows its output, and waits for no model", async ({ box, open }) => {
  const terminal = await open()
  terminal.type("!seq 101 120")
  await terminal.shows("your own command")
  terminal.type(KEY.enter)
  expect(await terminal.shows(/│ 120/)).toContain("› !seq 101 120\n  │ 101\n")
  expect(box.model.requests).toEqual([])

  terminal.send(" !touch ran")
  await terminal.shows("Done.")
  expect([lastWords(box), box.exists("ran")]).toEqual(["!touch ran", false])
})

test("a command that is typed in full is not taken for a longer one", async ({ box, open }) => {
  box.write(".tandem/commands/diff-all.md", "Compare all.")
  const terminal = await open()
  // The agent's commands are known by the time that it has answered.
  terminal.send("Go")
  await terminal.shows("Done.")
  terminal.type("/diff")
  await terminal.shows(/▸ diff [^]*diff-all/)
})

test("two terminals add to one private history, which a later run recalls and searches", async ({ box, open }) => {
  const [first, second] = await Promise.all([open(), open()])
  first.send(`apples with ${API_KEY}`)
  await first.shows("Done.")
  second.send("!echo pears")
  await second.shows("│ pears")

  const third = await open()
  third.type(KEY.up)
  await third.shows(/!echo pears[^]*your own command/)
  third.type(KEY.ctrlR, "appl", KEY.enter)
  await third.shows("› apples with [redacted]")
  const folder = join(box.home, ".local/share/tandem/history")
  const files = fs.readdirSync(folder).map((name) => join(folder, name))
  expect(files.map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o600, 0o600])
})

test("Ctrl-G edits the draft, and misses nothing that the turn says meanwhile", async ({ box, open }) => {
  const script = `[ -z "$ANTHROPIC_API_KEY" ] || exit 9; echo Editing; read line; printf 'x\\ty\\n' >> "$2"`
  const terminal = await open({ env: { VISUAL: `${program(box, "edit", script)}/edit --wait` }, before: "trap : INT" })
  box.model.will(
    async () => (await terminal.shows("Editing"), { text: "Meanwhile.", ...call("bash", { command: "touch a" }) }),
  )
  terminal.send("Go")
  await terminal.shows("Steer the turn")
  const watcher = await box.editor({
    session: { sessionId: (await (await box.editor()).request("session/list")).sessions[0].sessionId },
  })
  watcher.answers["session/request_permission"] = () => new Promise(() => {})
  terminal.type("mine", KEY.ctrlG)
  await watcher.until(() => watcher.questions().length > 0)
  terminal.type(KEY.enter)
  expect(await terminal.shows(/› mine\n {2}x⇥y/)).toContain("Meanwhile.")

  terminal.type(KEY.ctrlG)
  await terminal.shows(/Editing[^]*Editing/)
  terminal.type(KEY.ctrlC)
  await terminal.shows(/The draft is unchanged[^]*› mine\n {2}x⇥y/)
  expect(box.exists("a")).toBe(false)
})

test("Esc twice rewinds to an earlier prompt or forks from it, and /fork goes to the fork", async ({ box, open }) => {
  const terminal = await open({ args: ["--yes"] })
  box.model.will("One.", call("write", { path: "a.txt", content: "a" }), "Two.", "Three.")
  for (const [prompt, reply] of [
    ["first", "One"],
    ["second", "Two"],
    ["/usage", "usage"],
    ["third", "Three"],
  ]) {
    terminal.send(prompt)
    await terminal.shows(new RegExp(`${reply}[^]*Ask anything`))
  }
  const goBack = async (...keys: Array<string>) => {
    terminal.type(KEY.escape)
    await terminal.shows("Press Esc again")
    terminal.type(KEY.escape)
    await terminal.shows("Go back to before")
    terminal.type(...keys, KEY.enter)
    await terminal.shows("Rewind")
  }
  await goBack(KEY.up)
  terminal.type(KEY.enter)
  await terminal.shows(/Undid[^]*Undid[^]*─\n› second\n/)
  await terminal.drops("Esc stops")
  expect(box.exists("a.txt")).toBe(false)

  terminal.type(KEY.ctrlC)
  await goBack()
  terminal.type(KEY.down, KEY.enter)
  await terminal.shows(/Tandem \d[^]*Tandem \d[^]*─\n› first\n/)
  terminal.type(" again", KEY.enter)
  await terminal.shows(/Done\.[^]*Ask anything/)
  expect([lastWords(box), box.model.sent().includes("One.")]).toEqual(["first again", false])

  terminal.send("/fork")
  await terminal.shows(/(Tandem \d[^]*){3}first again[^]*Ask anything/)
})

test("words written at a question reject it with that reason, but a command does not", async ({ box, open }) => {
  const terminal = await open()
  box.model.will(call("bash", { command: "touch a" }))
  terminal.send("Go")
  await terminal.shows(ARMED)
  terminal.send("/effort high")
  await terminal.shows(new RegExp(`${ARMED}[^]*High effort`))
  terminal.type("no, use make")
  await terminal.shows("Enter rejects")
  terminal.type(KEY.enter)

  await terminal.shows("Done.")
  expect(box.model.results()[0].text).toContain("They said: no, use make")
  expect(box.exists("a")).toBe(false)
})

test("each subagent's calls sit under it, live and in a replay", async ({ box, open }) => {
  box.write("left.txt", "")
  box.write("right.txt", "")
  const terminal = await open({ args: ["--yes"] })
  const task = (name: string) => ({ name: "task", input: { description: `Look ${name}`, prompt: `${name}.txt` } })
  const subagent = ({ messages }) =>
    messages.length > 1 ? "Seen." : call("read", { path: messages[0].content.at(-1).text })
  box.model.will({ calls: [task("left"), task("right")] }, subagent, subagent, subagent, subagent)
  terminal.send("Go")

  const live = await terminal.shows(/Done\.[^]*Ask anything/)
  const replayed = (await open({ args: ["--continue"] })).text()
  for (const text of [live, replayed])
    for (const name of ["left", "right"]) expect(text).toContain(`✓ Look ${name}\n  ✓ Read ${name}.txt\n  │ Seen.`)
})
