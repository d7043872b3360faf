import { expect } from "vitest"
import { never } from "../support/editor.ts"
import { startGateway } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

test("a watcher is told of the sessions at work, and then of a fork and a deletion", async ({ box }) => {
  const idle = await box.editor()
  await idle.prompt("Idle.")
  box.model.will(call("bash", { command: "touch made" }))
  const waiting = await box.editor()
  waiting.answers["session/request_permission"] = never
  waiting.prompt("Waits.").catch(() => {})
  await waiting.until(() => waiting.questions().length)
  const gateway = await startGateway(box)
  const watcher = await gateway.client()
  const told = () => watcher.received("_tandem/sessions")
  watcher.request("_tandem/watch").catch(() => {})

  expect((await watcher.until(() => told()[0])).sessions).toMatchObject([
    { title: "Waits.", _meta: { tandem: { activity: "waiting", question: { title: "touch made" } } } },
  ])
  const { sessionId } = await idle.send("session/fork", { cwd: box.cwd })
  await watcher.until(() => told().some(({ sessions }) => sessions.some((info) => info.sessionId === sessionId)))
  await idle.send("session/delete")
  await watcher.until(() => told().some(({ removed }) => removed.includes(idle.sessionId)))
})

test("a deletion is told once to each other editor, and not to the one that asked for it", async ({ box }) => {
  const holder = await box.editor({ capabilities: { session: { notices: {} } } })
  await holder.prompt()
  const session = { sessionId: holder.sessionId }
  const [relay, deleter] = [await box.editor({ session }), await box.editor({ session })]
  await deleter.send("session/delete")

  await holder.until(() => holder.updates("notice").length)
  await relay.until(() => relay.text().includes("deleted"))
  for (const editor of [holder, relay, deleter]) await expect(editor.prompt()).rejects.toMatchObject({ code: -32002 })
  expect(holder.updates("notice")).toMatchObject([{ title: "This session was deleted." }])
  expect([relay, deleter].map((editor) => editor.text().split("deleted").length - 1)).toEqual([1, 0])
})
