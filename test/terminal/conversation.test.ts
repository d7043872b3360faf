import { once } from "node:events"
import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { API_KEY } from "../support/sandbox.ts"
import { death, pidIn } from "../support/test.ts"
import { KEY, READY, test, times } from "./terminal.ts"

test("a reply is drawn as Markdown while it streams", async ({ box, open }) => {
  const terminal = await open()
  box.model.will({
    thinking: "Let me see.",
    text: [
      "# Title\n\nSome **str",
      () => terminal.shows("Some **str").then(() => "ong** words\n\n- one\n- two\n\n[docs](https://example.com)"),
    ],
    inputTokens: 100_000,
  })
  terminal.send("Hello")

  const text = await terminal.shows(/docs[^]*Ask anything[^]*\d+% of context/)
  expect(text).toContain(
    "› Hello\n\n∴ Let me see.\n\n  Title\n\n  Some strong words\n\n  • one\n  • two\n\n  docs (https://example.com)",
  )
  expect(terminal.cellAt("strong").isBold()).toBeTruthy()
})

test("a long reply reaches the scrollback whole and once, through resizes", async ({ box, open }) => {
  const terminal = await open({ before: "echo from-the-shell", rows: 12 })
  const code = Array.from({ length: 40 }, (_, index) => `line-${index};\n`)
  const hasRule = (columns: number) => terminal.shows(new RegExp(`^─{${columns - 1}}\n›`, "m"))
  const resize = (after: string, columns: number) => async () => {
    await terminal.shows(after)
    terminal.resize(columns, 12)
    await hasRule(columns)
  }
  box.model.will({
    text: ["First.\n\n```\n", ...code, "```\n\nSecond.", resize("Second.", 100), "\n\nThird.\n\nLast."],
  })
  terminal.send("Go")
  await terminal.shows(/Last\.[^]*Ask anything/)
  terminal.resize(40, 12)
  await terminal.shows(/\n\n─{39}\n›/)

  const text = terminal.text()
  for (const part of ["from-the-shell", "First.", ...code, "Second.", "Third.", READY])
    expect(times(text, part), part).toBe(1)
  expect(text.match(/─+/g), text).toEqual(["─".repeat(39)])
})

test("a running command shows a spinner and its output, and Esc ends it", async ({ box, open }) => {
  const terminal = await open({ args: ["--yes"] })
  box.model.will(call("bash", { command: "echo $((6*7)); sleep 600 & echo $! > pid; wait" }))
  terminal.send("Go")
  await terminal.shows(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] \$ echo.*\n {2}│ 42/)
  const pid = await pidIn(box, "pid")

  terminal.type(KEY.escape)
  expect(await terminal.shows("Stopped.")).toContain("✗ $ echo")
  await death(pid)
})

test("long output is shortened, and Ctrl-O shows all of it", async ({ box, open }) => {
  const terminal = await open({ args: ["--yes"] })
  box.model.will(call("bash", { command: "seq 101 150" }))
  terminal.send("Go")
  expect(await terminal.shows("Done.")).toContain("│ … 45 earlier lines\n  │ 146")

  terminal.type(KEY.ctrlO)
  await terminal.shows("│ 101\n  │ 102")
})

test("what is typed during a turn steers it, and follows the reply that it interrupted", async ({ box, open }) => {
  const terminal = await open()
  box.model.will(
    { text: ["```sh\nStarting.\n", () => terminal.shows(/› Use tabs[^]*Steer the turn/).then(() => "# more\n```")] },
    "Tabs it is.",
  )
  terminal.send("Go")
  await terminal.shows("Starting.")
  terminal.send("Use tabs")

  expect(await terminal.shows("Tabs it is.")).toContain("    Starting.\n    # more\n\n› Use tabs\n\n  Tabs it is.")
  expect(box.model.sent()).toContain("Use tabs")
})

test("a message that a stopped turn never read is not lost", async ({ box, open }) => {
  const terminal = await open()
  box.model.will({ text: "Starting.", breaks: "hang" })
  terminal.send("Go")
  await terminal.shows("Starting.")
  terminal.send("Use tabs")
  await terminal.shows(/› Use tabs[^]*Steer the turn/)

  terminal.type(KEY.escape)
  await terminal.drops("Esc stops")
  expect(times(await terminal.shows("Use tabs"), "Use tabs")).toBe(1)
})

test("a prompt that is echoed with a key blanked is not taken for undelivered", async ({ box, open }) => {
  const terminal = await open()
  box.model.will({ text: "Starting.", breaks: "hang" })
  terminal.send(`Use ${API_KEY}`)
  expect(await terminal.shows("Starting.")).not.toContain(API_KEY)

  terminal.type(KEY.escape)
  expect(await terminal.shows(/Stopped\.[^]*Ask anything/)).not.toContain(API_KEY)
})

test("a failed turn is reported once", async ({ box, open }) => {
  const terminal = await open()
  box.model.will({ error: { status: 400, type: "invalid_request_error", message: "Out-of-credit" } })
  terminal.send("Go")
  await terminal.shows("Out-of-credit")
  terminal.send("Again")
  expect(times(await terminal.shows("Done."), "Out-of-credit")).toBe(1)
})

test("control sequences from the model and from tools do nothing", async ({ box, open }) => {
  const hostile = "\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\x1b[2J\x1b[?1049h\x9b3J\u202e"
  const terminal = await open({ args: ["--yes"] })
  box.write("out", `before${hostile}after`)
  box.model.will(
    {
      thinking: `hm${hostile}`,
      text: ["a\x1b", `]0;owned\x07b ${hostile} &#27;[2J`],
      ...call("bash", { command: `cat out # ${hostile}` }),
    },
    call("write", { path: `x${hostile}`, content: hostile }),
  )
  terminal.paste(`Go${hostile}`)
  terminal.type(KEY.enter)

  expect(await terminal.shows("Done.")).toMatch(/before.*after/)
  for (const sequence of ["\x1b]", "\x1b[2J", "\x1b[?1049", "\x9b", "\u202e", "\x07"])
    expect(terminal.output).not.toContain(sequence)
})

test.for([
  ["in colour", undefined, [1, 2]],
  ["by its signs alone with NO_COLOR", "1", [-1, -1]],
] as const)("a diff is shown %s", async ([, NO_COLOR, colours], { box, open }) => {
  const terminal = await open({ args: ["--yes"], env: { NO_COLOR } })
  box.write("a.txt", "same\nold\n")
  box.model.will(call("edit", { path: "a.txt", old_string: "old", new_string: "new" }))
  terminal.send("Go")

  expect(await terminal.shows("Done.")).toContain("✓ Edit a.txt  +1 -1\n  1   same\n  2 - old\n  2 + new")
  expect(["- old", "+ new"].map((text) => terminal.cellAt(text).getFgColor())).toEqual(colours)
  // oxlint-disable-next-line no-control-regex
  expect(/\x1b\[(\d+;)*(3|4|9|10)[0-8][;m]/.test(terminal.output)).toBe(!NO_COLOR)
})

test("the draft takes several lines, pastes whole, and recalls earlier prompts", async ({ box, open }) => {
  const terminal = await open()
  const pasted = Array.from({ length: 30 }, (_, index) => `row ${index}`)
  box.model.will("One.", "Two.", "Three.")
  terminal.type("first", KEY.newLine, "sécond 日本", KEY.enter)
  await terminal.shows(/One\.[^]*Ask anything/)
  expect(box.model.sent()).toContain(JSON.stringify("first\nsécond 日本"))

  terminal.paste(pasted.join("\r"))
  await terminal.shows("[paste #1 +30 lines]")
  expect(box.model.requests).toHaveLength(1)
  terminal.type(KEY.enter)
  await terminal.shows(/Two\.[^]*Ask anything/)
  expect(box.model.sent()).toContain(JSON.stringify(pasted.join("\n")))

  const asked = once(box.model, "request")
  terminal.type(KEY.up, KEY.up.repeat(pasted.length), " again", KEY.enter)
  await asked
  expect(box.model.sent()).toContain(JSON.stringify("first\nsécond 日本 again"))
})

test("commands and paths are completed", async ({ box, open }) => {
  box.write("median.mjs", "")
  const terminal = await open()
  terminal.type("/")
  await terminal.shows("Choose the model")
  terminal.type("hel", KEY.tab, KEY.enter)
  await terminal.shows("Shift-Tab")

  terminal.type("Read med", KEY.tab)
  await terminal.shows("› Read median.mjs")
  expect(box.model.requests).toEqual([])
})

test("Shift-Tab cycles the mode and skips bypassing; commands set the rest", async ({ box, open }) => {
  const terminal = await open()
  for (const mode of ["Accept edits", "Plan", "Auto", "Ask"]) {
    terminal.type(KEY.shiftTab)
    await terminal.shows(`  ${mode} · `)
  }
  terminal.send("/effort nonsense")
  await terminal.shows('There is no effort "nonsense"')
  terminal.send("/effort high")
  await terminal.shows("High effort")
  terminal.send("/model ")
  await terminal.shows("Type to search")
  terminal.send("haiku")
  await terminal.shows(/Ask · .*Haiku/i)

  terminal.send("Go")
  await terminal.shows("Done.")
  expect(box.model.requests[0].model).toContain("haiku")
})

test("the plan is shown, and the agent's commands are completed and run", async ({ box, open }) => {
  const terminal = await open({ args: ["--yes"] })
  const entries = [
    { content: "Write it", status: "completed" },
    { content: "Check it", status: "pending" },
  ]
  box.model.will(call("write", { path: "a.txt", content: "a" }), call("plan", { entries }))
  terminal.send("Go")
  expect(await terminal.shows(/Done\.[^]*Ask anything/)).toContain("Plan  1 of 2 done\n  ■ Write it\n  □ Check it")

  terminal.type("/und")
  await terminal.shows("▸ undo")
  terminal.type(KEY.enter)
  await terminal.shows("Undid")
  expect(box.exists("a.txt")).toBe(false)
})

test("text that only starts like a command goes to the model", async ({ box, open }) => {
  const terminal = await open()
  terminal.send("/new is a broken route")
  await terminal.shows("Done.")
  expect(box.model.sent()).toContain("/new is a broken route")
})
