import { writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { remoteMcp } from "../support/remote-mcp.ts"
import { ARMED, test } from "./terminal.ts"

test("a sign-in opens the browser, and a server's form is filled in a field at a time", async ({ box, open }) => {
  const wiki = (await remoteMcp({ oauth: true })).entry
  const m = { command: process.execPath, args: [resolve("test/fixtures/mcp-mirror.mjs")] }
  box.settings({ mcpServers: { wiki, m }, permissions: { allow: ["mcp__m"] } })
  writeFileSync(box.path("browser"), `#!${process.execPath}\nfetch(process.argv[2])\n`, { mode: 0o755 })
  box.variables.BROWSER = box.path("browser")
  const terminal = await open()
  terminal.send("/mcp login wiki")
  await terminal.shows(new RegExp(`Open it in the browser[^]*${ARMED}`))
  terminal.type("y")
  expect(await terminal.shows("connected, 3 tools")).not.toContain("┃")

  const requestedSchema = { type: "object", properties: { nick: { type: "string" }, age: { type: "integer" } } }
  const ask = { method: "elicitation/create", params: { message: "Who?", requestedSchema } }
  box.model.will(call("mcp__m__do", { ask }), "Thanks.")
  terminal.send("Go")
  await terminal.shows("┃ nick")
  terminal.send("-")
  await terminal.shows("┃ age")
  terminal.send("7")
  await terminal.shows("Thanks.")
  expect(JSON.parse(box.model.results()[0].text)).toEqual({ action: "accept", content: { age: 7 } })
})
