import { join, resolve } from "node:path"
import { expect } from "vitest"
import { failure, play, success } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { death, eventually, pidIn, test } from "../support/test.ts"

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js")
const notes = { command: process.execPath, args: [resolve("test/fixtures/mcp-server.mjs")] }
const withServers = (box: Sandbox, ...mcpServers: Array<object>) => box.editor({ session: { mcpServers } })
const withNotes = (box: Sandbox) => withServers(box, { name: "notes", ...notes, env: [] })
const offered = (box: Sandbox) =>
  box.model.requests.at(-1).tools.flatMap(({ name }) => (name.startsWith("mcp__") ? [name] : []))

const listen = async (box: Sandbox, type: string, wanted = "0") => {
  const args = ["--import", resolve("test/fixtures/on-loopback.mjs"), EVERYTHING]
  const run = box.spawn(process.execPath, [...args, type === "sse" ? "sse" : "streamableHttp"], { PORT: wanted })
  const port = await eventually(() => /port=(\d+)\n/.exec(run.out)?.[1])
  const url = `http://127.0.0.1:${port}/${type === "sse" ? "sse" : "mcp"}`
  return { run, port, entry: { type, url, headers: [] } }
}

test.for(["stdio", "http", "sse"])(
  "the published server's text, images and errors come over %s",
  async (type, { box }) => {
    const entry =
      type === "stdio" ? { command: process.execPath, args: [EVERYTHING], env: [] } : (await listen(box, type)).entry
    const editor = await withServers(box, { name: "all", ...entry })
    const calls = [
      call("mcp__all__echo", { message: "hi" }),
      call("mcp__all__get-tiny-image"),
      call("mcp__all__get-sum"),
    ]
    expect(await play(box, editor, ...calls)).toEqual([success("hi"), success("[image]"), failure("Invalid")])
    expect(editor.questions()).toHaveLength(3)
  },
)

test.for(["http", "sse"])(
  "a call over %s fails when its server dies, and the next reconnects",
  async (type, { box }) => {
    const { run, port, entry } = await listen(box, type)
    const editor = await withServers(box, { name: "all", ...entry })
    const slow = { name: "mcp__all__trigger-long-running-operation", input: { duration: 600, steps: 1 } }
    const echo = call("mcp__all__echo", { message: "hi" })
    const turn = play(box, editor, { calls: [slow, ...echo.calls] })
    await editor.until(() => editor.cards().some(({ status }) => status === "completed"))
    run.kill("SIGKILL")
    expect(await turn).toContainEqual(failure('The MCP server "all" failed'))

    await listen(box, type, port)
    expect(await play(box, editor, echo)).toEqual([success("hi")])
  },
)

test("odd names, schemas, pages and results all reach the model", async ({ box }) => {
  const editor = await withNotes(box)
  await editor.prompt()
  const results = await play(
    box,
    editor,
    ...offered(box)
      .slice(1, 7)
      .map((name) => call(name)),
  )
  expect(results).toEqual([
    ...["dot", "underscore", "long", "", "kept"].map((text) => success(text)),
    failure("no such note"),
  ])
})

test("a server that crashes is named, and restarted by the next call", async ({ box }) => {
  const results = await play(box, await withNotes(box), call("mcp__notes__crash"), call("mcp__notes__odd_name"))
  expect(results).toEqual([failure("out of ink"), success("dot")])
  expect(results[0].text).toContain('"notes"')
})

test("cancel tells the server, and a killed agent takes its server along", async ({ box }) => {
  const editor = await withNotes(box)
  box.model.will(call("mcp__notes__hang"))
  const turn = editor.prompt()
  await eventually(() => box.exists("hanging"))
  await editor.cancel()
  expect(await turn).toBe("cancelled")
  await eventually(() => box.exists("cancelled"))

  editor.agent.kill("SIGKILL")
  await death(await pidIn(box, "server.pid"))
})

test("mute, missing and malformed servers are named, and the others work", async ({ box }) => {
  const mcpServers = {
    mute: { ...notes, args: [...notes.args, "--mute"] },
    missing: { command: "no-such-program" },
    malformed: { args: [] },
    unset: { ...notes, env: { WORD: "${NOT_SET}" } },
    off: { ...notes, disabled: true },
    notes,
  }
  box.settings({ mcpServers })
  const editor = await box.editor()
  expect(await play(box, editor, call("mcp__notes__odd_name"))).toEqual([success()])
  for (const cause of ['"mute" has not answered', "no-such-program", '"malformed"', "NOT_SET"]) {
    expect(editor.text()).toContain(cause)
  }
  expect(offered(box).filter((name) => !name.startsWith("mcp__notes__"))).toEqual([])
})

test.for(["mcpServers", "servers"])("a project's %s start once trusted, beside their file", async (key, { box }) => {
  const entry = { ...notes, command: `${notes.command} `, env: { WORD: "${GREETING}-${NOT_SET:-there}", NONE: null } }
  box.write(".mcp.json", `\ufeff// Ours\r\n${JSON.stringify({ [key]: { notes: entry } }).replace(/}$/, ",}")}`)
  for (const name of [".git/HEAD", "sub/f"]) box.write(name, "")
  const options = { env: { GREETING: "hello" }, session: { cwd: join(box.cwd, "sub") } }

  const wary = await box.editor(options)
  wary.answers["session/request_permission"] = select("reject")
  await wary.prompt()
  await wary.prompt()
  expect(wary.questions()).toHaveLength(1)
  expect(wary.questions()[0].toolCall.content[0].content.text).toContain("mcp-server.mjs")
  expect(box.exists("server.pid")).toBe(false)

  const editor = await box.editor(options)
  const [{ text }] = await play(box, editor, call("mcp__notes__where"))
  expect(JSON.parse(text)).toEqual({ cwd: box.cwd, word: "hello-there" })
  expect(JSON.stringify(editor.questions())).not.toContain("hello")
})
