/** Hosts as real processes, which share a database and a project but no home. */
import assert from "node:assert"
import { mkdirSync } from "node:fs"
import { join, resolve } from "node:path"
import { Readable, Writable } from "node:stream"
import { ndJsonStream } from "@agentclientprotocol/sdk"
import { Effect } from "effect"
import { expect } from "vitest"
import { Editor, never } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import type { Env, Sandbox } from "../support/sandbox.ts"
import { test as base, death, eventually, pidIn } from "../support/test.ts"
import { createDatabase, terminateHolders } from "./database.ts"

const startHost = async (box: Sandbox, url: string, name: string, env: Env = {}) => {
  const HOME = join(box.root, name)
  mkdirSync(HOME)
  const args = [resolve("test/postgres/host.mjs")]
  const agent = box.spawn(process.execPath, args, { HOME, HOSTNAME: name, DATABASE_URL: url, ...env }, false)
  const editor = new Editor(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)))
  box.editors.push(editor)
  await editor.initialize()
  return Object.assign(editor, { agent })
}

const test = base.extend<{ url: string }>({
  // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  url: async ({}, use) => use(await Effect.runPromise(createDatabase())),
})

/** The server announces the end of a lock to nobody. */
const takeOver = (editor: Editor, { cwd }: Sandbox, { sessionId }: Editor) =>
  eventually(() => editor.open({ cwd, sessionId }).catch(({ message }) => assert.match(message, /held by/)))

const PNG_HEAD = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
const IMAGE = Buffer.concat([Buffer.from(PNG_HEAD, "base64"), Buffer.alloc(100_000)]).toString("base64")

test("after a kill another host goes on with all that was shown, images included", async ({ box, url }) => {
  const [a, b] = await Promise.all([startHost(box, url, "web-1"), startHost(box, url, "web-2")])
  await a.open({ cwd: box.cwd })
  box.model.will({ text: ["It is ", "a dot", never] })
  a.prompt([
    { type: "text", text: "What is this?" },
    { type: "image", mimeType: "image/png", data: IMAGE },
  ]).catch(() => {})
  await a.until(() => a.text() === "It is a dot")
  await expect(b.open({ cwd: box.cwd, sessionId: a.sessionId })).rejects.toThrow(`pid ${a.agent.pid} on web-1`)
  await expect(b.request("session/delete", { sessionId: a.sessionId })).rejects.toThrow("web-1")

  a.agent.kill("SIGKILL")
  await takeOver(b, box, a)
  expect(b.text()).toContain("It is a dot")
  expect(b.updates("user_message_chunk").map(({ content }) => content.data)).toContain(IMAGE)
  expect(await b.prompt("Go on.")).toBe("end_turn")
  expect(box.model.sent()).toContain(IMAGE)
})

test("a holder that loses its connection stops its command, and its client is told who took over", async ({
  box,
  url,
}) => {
  const [a, b] = await Promise.all([startHost(box, url, "web-1"), startHost(box, url, "web-2")])
  await a.open({ cwd: box.cwd })
  box.model.will(call("bash", { command: "echo $$ > pid; sleep 600" }))
  const turn = a.prompt().catch((error) => error.message)
  const pid = await pidIn(box, "pid")

  // Otherwise it might take the session back first.
  a.agent.kill("SIGSTOP")
  await Effect.runPromise(terminateHolders(url))
  await b.open({ cwd: box.cwd, sessionId: a.sessionId })
  a.agent.kill("SIGCONT")
  await death(pid)
  expect(await turn).toMatch(/Could not keep|does not hold/)
  expect(b.cards()).toMatchObject([{ status: "failed" }])
  expect(await b.prompt()).toBe("end_turn")
  await expect(a.prompt()).rejects.toThrow("web-2")
  expect(a.agent.err).not.toContain(new URL(url).password)
})

test("a holder that loses its connection takes the session back if nobody else has", async ({ box, url }) => {
  const a = await startHost(box, url, "web-1")
  await a.open({ cwd: box.cwd })
  box.model.will({ text: ["Early.", never] })
  const turn = a.prompt().catch(() => {})
  await a.until(() => a.text() === "Early.")

  await Effect.runPromise(terminateHolders(url))
  await turn
  await a.until(() => a.text().includes("The last turn was interrupted"))
  expect(await a.prompt()).toBe("end_turn")
})

test("a frozen holder is taken over from, and adds nothing when it wakes", async ({ box, url }) => {
  const [a, b, c] = await Promise.all([
    startHost(box, url, "web-1", { TAKE_OVER_AFTER: "5 seconds" }),
    startHost(box, url, "web-2"),
    startHost(box, url, "web-3"),
  ])
  await a.open({ cwd: box.cwd })
  let sendRest
  const rest = new Promise((resolve) => (sendRest = resolve))
  box.model.will(
    { text: ["Early.", () => rest], calls: [{ name: "bash", input: { command: "touch late" } }] },
    "Taken.",
  )
  const turn = a.prompt().catch((error) => error.message)
  await a.until(() => a.text() === "Early.")

  a.agent.kill("SIGSTOP")
  sendRest("Late.")
  await takeOver(b, box, a)
  await b.prompt()
  a.agent.kill("SIGCONT")
  expect(await turn).toMatch(/Could not keep|does not hold/)
  expect(a.text()).not.toContain("Late.")
  expect(box.exists("late")).toBe(false)

  await b.send("session/close")
  await takeOver(c, box, a)
  expect(c.text()).toMatch(/^Early\..*Taken\.$/s)
  expect(c.text()).not.toContain("Late.")
})

test("undo on another host leaves the files alone, and says why", async ({ box, url }) => {
  const [a, b] = await Promise.all([startHost(box, url, "web-1"), startHost(box, url, "web-2")])
  box.write("edited.txt", "old\n")
  await a.open({ cwd: box.cwd })
  box.model.will(call("bash", { command: "echo new > edited.txt; echo made > made.txt; ln -s made.txt link" }))
  await a.prompt()
  await a.send("session/close")

  await takeOver(b, box, a)
  await b.prompt("/undo")
  expect([box.read("edited.txt"), box.read("link")]).toEqual(["new\n", "made\n"])
  expect(b.text()).toMatch(
    /Could not restore .*`edited.txt`.*`made.txt`.*: the saved copy is missing, or is on another host/,
  )
})

test("a fork has its own rows, so another host opens it whole once its source is deleted", async ({ box, url }) => {
  const [a, b] = await Promise.all([startHost(box, url, "web-1"), startHost(box, url, "web-2")])
  await a.open({ cwd: box.cwd })
  await a.prompt([
    { type: "text", text: "PAST" },
    { type: "image", mimeType: "image/png", data: IMAGE },
  ])
  const fork = await a.send("session/fork", { cwd: box.cwd, mcpServers: [] })
  await a.send("session/delete")
  a.agent.stdin.end()
  await takeOver(b, box, fork)
  await b.prompt()
  expect([box.model.sent().includes("PAST"), box.model.sent().includes(IMAGE)]).toEqual([true, true])
})
