import { execFileSync } from "node:child_process"
import { expect } from "vitest"
import { ollama } from "../support/local-servers.ts"
import { call } from "../support/model-server.ts"
import { death, eventually, pidIn } from "../support/test.ts"
import { KEY, READY, test, times } from "./terminal.ts"

const SLEEP = call("bash", { command: "sleep 600 & echo $! > pid; wait" })

test.for([[[]], [["attach"]]])("without a terminal, tandem %j points to -p and --acp", async ([args], { box }) => {
  expect(await box.finish(args)).toEqual({ code: 2, out: "", err: expect.stringMatching(/-p .*--acp/) })
})

test.for([
  [["-C", "missing"], 2, "missing"],
  [["--continue"], 2, "There is no session"],
  [["attach", "abc"], 2, 'No session has an id that starts with "abc"'],
  [["attach"], 1, "There is no session yet"],
] as const)("tandem %j says what is wrong", async ([args, code, message], { open }) => {
  const terminal = await open({ args: [...args], columns: 200 }, message)
  expect(await terminal.ended()).toEqual({ code, restored: true })
})

test.for([
  ["Ctrl-D", (terminal) => terminal.type(KEY.ctrlD), 0],
  ["/quit", (terminal) => terminal.send("/quit"), 0],
  ["SIGTERM", (terminal) => process.kill(terminal.pid, "SIGTERM"), 130],
  ["SIGINT", (terminal) => process.kill(terminal.pid, "SIGINT"), 130],
] as const)("%s in mid-turn ends the command and restores the terminal", async ([, leave, code], { box, open }) => {
  const terminal = await open({ args: ["--yes"] })
  box.model.will(SLEEP)
  terminal.send("Go")
  const pid = await pidIn(box, "pid")

  leave(terminal)
  expect(await terminal.ended()).toEqual({ code, restored: true })
  expect(terminal.text()).not.toContain("Steer the turn")
  await death(pid)
})

test("closing the window leaves no process behind", async ({ box, open }) => {
  const terminal = await open({ args: ["--yes"] })
  box.model.will(SLEEP)
  terminal.send("Go")
  const pid = await pidIn(box, "pid")

  await terminal.hangUp()
  expect(await death(pid)).toBe(true)
})

test("a crash restores the terminal before it is reported", async ({ box, open }) => {
  box.write(
    "fault.cjs",
    `const write = process.stdout.write.bind(process.stdout)
     process.stdout.write = (text, ...rest) => {
       if (text.includes("boom")) throw new Error("The screen broke")
       return write(text, ...rest)
     }`,
  )
  const terminal = await open({ env: { NODE_OPTIONS: `--require ${box.path("fault.cjs")}` } })
  terminal.type("boom")
  expect(await terminal.ended()).toEqual({ code: 1, restored: true })
  expect(terminal.text()).toContain("The screen broke")
})

test("--continue replays the folder's session, with its prompts as history", async ({ box, open }) => {
  await box.finish(["-C", box.cwd, "-p", "An earlier prompt"])
  const terminal = await open({ args: ["--continue", "--model", "claude-haiku-4-5"] })
  expect(terminal.text()).toMatch(/› An earlier prompt\n\n {2}Done\.[^]*Haiku/i)

  terminal.type(KEY.up)
  await terminal.shows("─\n› An earlier prompt")
})

test("the picker finds a session, and /new and /sessions move between them", async ({ box, open }) => {
  box.model.will("About apples.", "About pears.")
  for (const prompt of ["Apples", "Pears"]) await box.finish(["-C", box.cwd, "-p", prompt])
  const terminal = await open({ args: ["attach"] }, "Open a session")
  expect(terminal.text()).toMatch(/▸ Pears .*project\n {2}Apples/)
  terminal.send("app")
  expect(await terminal.shows(READY)).toContain("About apples.")

  terminal.send("/new")
  terminal.send("Plums")
  await terminal.shows(/Done\.[^]*Ask anything/)
  expect(box.model.sent()).not.toContain("Apples")

  terminal.send("/sessions")
  await terminal.shows("Open a session")
  terminal.send("pears")
  await terminal.shows("About pears.")
})

test("with no key it offers the login, and never shows the key", async ({ box, open }) => {
  const terminal = await open({ env: { ANTHROPIC_API_KEY: undefined } }, "Log in to a provider")
  terminal.type(KEY.enter)
  await terminal.shows("Number or name")
  terminal.send("anthropic")
  await terminal.shows("Paste your")
  await eventually(() => /-echo\s/.test(terminal.stty("-a")))
  terminal.send("sk-ant-typed-dummy")
  await terminal.shows(READY)
  terminal.send("Go")

  await terminal.shows("Done.")
  expect(Object.values(box.model.headers[0]).join()).toContain("sk-ant-typed-dummy")
  expect(terminal.output).not.toContain("typed-dummy")
  terminal.type(KEY.ctrlD)
  expect(await terminal.ended()).toEqual({ code: 0, restored: true })
})

test("the login offers a server that is running, and the session goes on with the model that was picked", async ({
  box,
  open,
}) => {
  const { env } = await ollama(box, 32_768, ["first", "second"])
  const terminal = await open({ env }, "Log in to a provider")
  terminal.type(KEY.enter)
  await terminal.shows("running on this machine, with 2 models")
  terminal.type(KEY.enter)
  await terminal.shows("Which model?")
  terminal.send("2")
  await terminal.shows(READY)
  terminal.send("Go")

  await terminal.shows("Done.")
  expect(box.model.requests).toMatchObject([{ model: "second" }])
})

test("a refused key brings the offer, and the prompt is kept", async ({ box, open }) => {
  const terminal = await open()
  box.model.will({ error: { status: 401, type: "authentication_error", message: "invalid x-api-key" } })
  terminal.send("My long prompt")
  await terminal.shows("Log in to a provider")

  terminal.type(KEY.escape)
  expect(await terminal.drops("Log in to")).toContain("─\n› My long prompt")
})

test("a prefix that fits two sessions is refused", async ({ box, open }) => {
  const editor = await box.editor()
  const initials = new Set<string>()
  while (!initials.has(editor.sessionId[0])) {
    initials.add(editor.sessionId[0])
    await editor.prompt()
    await editor.open({ cwd: box.cwd })
  }
  await editor.prompt()

  const terminal = await open({ args: ["attach", editor.sessionId[0]] }, "2 sessions have an id")
  expect((await terminal.ended()).code).toBe(2)
})

test("a prompt on the command line is the first of the session", async ({ box, open }) => {
  box.model.will("It is a parser.")
  await open({ args: ["What is here?"] }, "It is a parser.")
  expect(box.model.sent()).toContain("What is here?")
})

test("/new stays in the worktree", async ({ box, open }) => {
  execFileSync("sh", ["-ec", "git init -q; git -c user.name=a -c user.email=a@b.test commit -q --allow-empty -m one"], {
    cwd: box.cwd,
    env: box.env,
  })
  const terminal = await open({ args: ["--yes", "--worktree", "try"], columns: 200 })
  terminal.send("/new")
  await terminal.until((text) => times(text, "tandem-worktrees") === 2, "a second heading")
  box.model.will(call("bash", { command: "git branch --show-current" }), "All done.")
  terminal.send("Go.")
  await terminal.until((text) => text.includes("All done."), "the answer")
  expect(JSON.stringify(box.model.results())).toContain("tandem/try")
})
