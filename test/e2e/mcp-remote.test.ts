import { readdirSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { bash, failure, play, success } from "../support/calls.ts"
import { never } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { remoteMcp } from "../support/remote-mcp.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { eventually, test } from "../support/test.ts"

const count = call("mcp__wiki__count")
const linkIn = (text: string) => /http:\/\/127[^\s>]+authorize[^\s>]+/.exec(text)?.[0]
const returnAddress = async (page: string) => (await fetch(page, { redirect: "manual" })).headers.get("location")

const wiki = async (box: Sandbox, options?: Parameters<typeof remoteMcp>[0]) => {
  const remote = await remoteMcp(options)
  box.settings({ mcpServers: { wiki: remote.entry } })
  return remote
}

const startLogin = async (box: Sandbox) => {
  const run = box.run(["mcp", "login", "wiki"])
  return { run, page: await eventually(() => linkIn(run.out)) }
}

const logIn = async (box: Sandbox) => {
  const { run, page } = await startLogin(box)
  await fetch(page)
  expect(await run.ended).toBe(0)
}

const tokenFiles = (box: Sandbox) => {
  const folder = join(box.home, ".local/share/tandem")
  return readdirSync(folder).flatMap((name) => (name.startsWith("api-key-mcp-") ? [join(folder, name)] : []))
}

test.for(["http", "sse"])("an expired session over %s costs no call, and none runs twice", async (type, { box }) => {
  const remote = await wiki(box, { type })
  const editor = await box.editor({ args: ["--yes"] })
  await editor.prompt()
  for (const [status, body] of [
    [404, "Not found"],
    [400, '{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}'],
    [400, ""],
    [401, "Session not found"],
  ] as const) {
    remote.expiry = { status, body }
    remote.sessions.clear()
    remote.calls = 0
    const results = await play(box, editor, { calls: [...count.calls, ...count.calls, ...count.calls] })
    expect(results.map(({ text }) => text).toSorted()).toEqual(["call 1", "call 2", "call 3"])
  }
})

test("a call that may have run is not sent again", async ({ box }) => {
  const remote = await wiki(box)
  const editor = await box.editor({ args: ["--yes"] })
  for (const [cause, answer] of [
    ["no such page", (response) => response.status(400).send("no such page")],
    ["HTTP 500", (response) => response.status(500).end()],
    ["hang up", (response) => response.destroy()],
  ] as const) {
    let arrived = 0
    remote.onCall = (response) => (arrived++, answer(response))
    expect(await play(box, editor, count)).toEqual([failure(cause)])
    expect(arrived).toBe(1)
  }

  remote.onCall = undefined
  await play(box, editor, count)
  remote.expiry.status = 500
  remote.sessions.clear()
  expect(await play(box, editor, count, count)).toEqual([failure("HTTP 500"), success("call 2")])
})

test.for(["http", "sse"])(
  "a 401 over %s says how to sign in, and an open session then connects",
  async (type, { box }) => {
    const { provider } = await wiki(box, { oauth: true, type })
    const editor = await box.editor({ args: ["--yes"] })
    await editor.prompt()
    expect(editor.text()).toContain("tandem mcp login wiki")

    await logIn(box)
    const [file] = tokenFiles(box)
    expect(statSync(file).mode & 0o777).toBe(0o600)
    expect(await play(box, editor, call("mcp__wiki__token"), bash(`cat ${file}; env`))).toEqual([
      success("token [redacted]"),
      success('"refresh":"[redacted]"'),
    ])
    for (const token of provider.issued) expect(box.read(box.logOf(editor.sessionId))).not.toContain(token)

    expect((await box.finish(["mcp", "logout", "wiki"])).out).toContain("Signed out")
    expect(tokenFiles(box)).toEqual([])
    expect(await play(box, editor, count)).toEqual([failure("tandem mcp login wiki")])
  },
)

test("the callback takes only this sign-in's answer, which may also be pasted", async ({ box }) => {
  await wiki(box, { oauth: true })
  const { run, page } = await startLogin(box)
  const address = await returnAddress(page)
  const wrong = address.replace(/state=\w+/, "state=other")
  expect((await fetch(wrong)).status).toBe(400)
  run.stdin.write(`${wrong}\n`)
  await eventually(() => run.err.includes("not the address"))
  run.stdin.write(`${address}\n`)
  expect(await run.ended).toBe(0)
  expect(await box.finish(["mcp", "list"])).toMatchObject({
    out: expect.stringContaining("connected, 3 tools"),
    err: "",
  })

  const second = await startLogin(box)
  await fetch((await returnAddress(second.page)).replace(/code=[\w-]+/, "error=access_denied"))
  expect(await second.run.ended).toBe(1)
  expect(second.run.err).toContain("access_denied")
  expect((await box.finish(["mcp", "list"])).out).toContain("wiki: connected")
})

test("a browser is opened, with a client that was registered beforehand", async ({ box }) => {
  const { provider, entry } = await remoteMcp({ oauth: true })
  // The example server wants the very address that is registered, which is known only once the port is.
  const redirect_uris = ["http://127.0.0.1/callback"]
  provider.clientsStore.getClient = async (client_id) =>
    client_id === "ours"
      ? { client_id, redirect_uris: Object.assign([...redirect_uris], { includes: () => true }) }
      : undefined
  box.settings({ mcpServers: { wiki: { ...entry, oauth: { clientId: "ours" } } } })
  const script = `#!${process.execPath}\nif (!process.env.ANTHROPIC_API_KEY) fetch(process.argv[2])\n`
  writeFileSync(box.path("browser"), script, { mode: 0o755 })
  const { code, out } = await box.finish(["mcp", "login", "wiki"], { env: { BROWSER: box.path("browser") } })
  expect([code, out]).toEqual([0, expect.stringContaining("client_id=ours")])
})

test("two processes share one refresh, and a spent sign-in says what to do", async ({ box }) => {
  const remote = await wiki(box, { oauth: true })
  const { provider } = remote
  await logIn(box)
  const editors = await Promise.all([box.editor({ args: ["--yes"] }), box.editor({ args: ["--yes"] })])
  for (const editor of editors) await editor.prompt()

  provider.access.clear()
  const before = remote.authorizations.length
  provider.gate = eventually(() => remote.authorizations.length >= before + 2)
  box.model.will(count, count, "Done.", "Done.")
  await Promise.all(editors.map((editor) => editor.prompt()))
  expect([remote.calls, provider.refreshes]).toEqual([2, [true]])

  provider.access.clear()
  provider.refresh.clear()
  expect(await play(box, editors[0], count)).toEqual([failure("/mcp login wiki")])
})

test("a token is renewed before it expires, and more access is asked for at the next sign-in", async ({ box }) => {
  const remote = await wiki(box, { oauth: true })
  await logIn(box)
  const [file] = tokenFiles(box)
  box.write(file, JSON.stringify({ ...JSON.parse(box.read(file)), renewAt: 1 }))
  const editor = await box.editor({ args: ["--yes"] })
  remote.requiredScopes = ["pages:write"]
  expect(await play(box, editor, count)).toEqual([failure("more access")])
  expect(remote.authorizations).not.toContain(`Bearer ${remote.provider.issued[0]}`)
  await logIn(box)
  expect(await play(box, editor, count)).toEqual([success("call 1")])
})

test("a project's server of the same name is sent no token, and nothing before it is trusted", async ({ box }) => {
  await wiki(box, { oauth: true })
  await logIn(box)
  const other = await remoteMcp()
  box.write(".mcp.json", JSON.stringify({ mcpServers: { wiki: other.entry, more: other.entry } }))
  expect((await box.finish(["mcp", "login", "more", "-C", box.cwd])).err).toContain("not trusted")
  expect(other.authorizations).toEqual([])
  expect(await play(box, await box.editor(), count)).toEqual([success("call 1")])
  expect(new Set(other.authorizations)).toEqual(new Set([undefined]))
})

test("/mcp login opens the page through a client that can, and /mcp logout drops the tools", async ({ box }) => {
  await wiki(box, { oauth: true })
  const editor = await box.editor({ capabilities: { elicitation: { url: {} } } })
  editor.answers["elicitation/create"] = () => ({ action: "decline" })
  await editor.prompt("/mcp login wiki")
  expect(editor.text()).toContain("declined")

  editor.answers["elicitation/create"] = ({ url }) => (void fetch(url), { action: "accept" })
  await editor.prompt("/mcp login wiki")
  expect(editor.text()).toContain("connected, 3 tools")
  expect(editor.received("elicitation/complete").at(-1).elicitationId).toBe(
    editor.received("elicitation/create")[1].elicitationId,
  )
  expect(await play(box, editor, count)).toEqual([success("call 1")])
  await editor.prompt("/mcp logout wiki")
  await editor.prompt("/mcp")
  expect(editor.text()).toMatch(/Signed out.*`wiki`: failed/s)
})

test("/mcp login gives other clients a link and takes a pasted address, and a cancel frees its port", async ({
  box,
}) => {
  await wiki(box, { oauth: true })
  const editor = await box.editor({ capabilities: { elicitation: { form: {} } } })
  editor.answers["elicitation/create"] = never
  const turn = editor.prompt("/mcp login wiki")
  const first = await editor.until(() => linkIn(editor.text()))
  await editor.cancel()
  expect(await turn).toBe("cancelled")
  expect(editor.cards()).toMatchObject([{ title: "Sign in to wiki", status: "failed" }])
  await expect(fetch(first)).rejects.toThrow("fetch failed")

  editor.answers["elicitation/create"] = async () => ({
    action: "accept",
    content: { answer: await returnAddress(linkIn(editor.text().replace(first, ""))) },
  })
  await editor.prompt("/mcp login wiki")
  expect(editor.text()).toContain("connected, 3 tools")
})

test("a tool that a call adds is offered in the same turn, though word of it comes on another stream", async ({
  box,
}) => {
  await wiki(box)
  const editor = await box.editor({ args: ["--yes"] })
  // Nothing orders the two streams, so the word may be a step late.
  const callOnceOffered = ({ tools }) =>
    tools.some(({ name }) => name === "mcp__wiki__grown")
      ? call("mcp__wiki__grown")
      : (box.model.will(callOnceOffered), count)
  box.model.will(count, call("mcp__wiki__grow"), callOnceOffered)
  await editor.prompt()
  expect(box.model.results().at(-1)).toEqual(success("new"))
})

test.runIf(process.platform === "linux")(
  "tokens go to the keychain if keys do, which is asked only after a sign-in",
  async ({ box }) => {
    const { entry, provider } = await remoteMcp({ oauth: true })
    box.settings({ credentials: "keychain", mcpServers: { wiki: entry } })
    const script = `cd "${box.cwd}"; touch asked; case $1 in store) cat > kept;; lookup) cat kept;; clear) rm kept;; esac`
    writeFileSync(join(box.home, "secret-tool"), `#!/bin/sh\n${script}\n`, { mode: 0o755 })
    box.variables.PATH = `${box.home}:${process.env.PATH}`
    await box.finish(["mcp", "list"])
    expect(box.exists("asked")).toBe(false)
    await logIn(box)
    expect([box.read("kept"), tokenFiles(box)]).toEqual([expect.stringContaining(provider.issued[0]), []])
    expect((await box.finish(["mcp", "list"])).out).toContain("connected")
    expect((await box.finish(["mcp", "remove", "wiki"])).out).toContain("Signed out")
    expect(box.exists("kept")).toBe(false)
  },
)
