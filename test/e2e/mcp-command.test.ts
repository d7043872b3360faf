import { statSync } from "node:fs"
import { join, resolve } from "node:path"
import { Result } from "effect"
import { expect } from "vitest"
import { addProperty, removeProperty } from "../../src/domain/settings/jsonc-edit.ts"
import { parseMcpCommand } from "../../src/frontends/cli/commands/mcp-arguments.ts"
import { test } from "../support/test.ts"

const MIRROR = resolve("test/fixtures/mcp-mirror.mjs")
const parse = (line: string) => Result.merge(parseMcpCommand(line.split(" ")))

test.for([
  ["add a -- npx -y pkg --help", { command: "npx", args: ["-y", "pkg", "--help"] }],
  ["add a -e A=1 B=x=y --env C= -- run D=1", { command: "run", args: ["D=1"], env: { A: "1", B: "x=y", C: "" } }],
  ["add --transport http a https://x.test -H K:v", { type: "http", url: "https://x.test", headers: { K: "v" } }],
  ["add a https://x.test/sse", { type: "sse", url: "https://x.test/sse" }],
  [
    "add a https://x.test --client-id c --callback-port 80",
    { type: "http", url: "https://x.test", oauth: { clientId: "c", callbackPort: 80 } },
  ],
] as const)("mcp %s", ([line, entry]) => expect(parse(line)).toEqual({ verb: "add", name: "a", scope: "user", entry }))

test.for([
  ["add a npx -y pkg", "Put --"],
  ["add a", "URL"],
  ["add https://x.test", "name comes first"],
  ["add a -t http x.test", "http://"],
  ["add a -s local -- run", "user"],
  ["add a -e SECRET -- run", "KEY=VALUE"],
  ["add a https://x.test -H SECRET", "NAME: VALUE"],
  ["list -e A=1", "no --env"],
  ["login", "name"],
])("mcp %s is refused", ([line, cause]) => {
  expect(parse(line)).toContain(cause)
  expect(parse(line)).not.toContain("SECRET")
})

test.for([
  ['{\n\t"s": {\n\t\t"a": 1 // why\n\t}\n}\n', '{\n\t"s": {\n\t\t"a": 1, // why\n\t\t"k": 2\n\t}\n}\n'],
  [
    '{\r\n  "s": {\r\n    "a": [1,  2],\r\n    // "b": 0\r\n  },\r\n}',
    '{\r\n  "s": {\r\n    "a": [1,  2],\r\n    // "b": 0\r\n    "k": 2,\r\n  },\r\n}',
  ],
])("a property comes and goes, and leaves comments and layout: %j", ([before, after]) => {
  expect(addProperty(before, "s", "k", 2)).toBe(after)
  expect(removeProperty(after, "s", "k")).toBe(before)
})

test("a property can be added where there is no section, and removed from between comments", () => {
  for (const text of ["", "{}", '{"s":null}', '{"s":{}}'])
    expect(JSON.parse(addProperty(text, "s", "k", 2))).toEqual({ s: { k: 2 } })
  expect(addProperty("// mine", "s", "k", 2)).toMatch(/^\/\/ mine\n{/)
  expect(removeProperty('{"s":{/*a*/"k":1/*b*/,/*c*/"z":2}}', "s", "k")).toBe('{"s":{/*a*//*b*//*c*/"z":2}}')
})

test("servers are added, listed and removed, and an untrusted one is not started", async ({ box }) => {
  const mcp = (...args: Array<string>) => box.finish(["-C", box.cwd, "mcp", ...args])
  const own = join(box.home, ".config/tandem/settings.json")
  const ours = '\ufeff// Ours\n{\n  "servers": {\n    "off": { "command": "x", "disabled": true }\n  }\n}\n'
  box.write(".mcp.json", ours)
  await Promise.all([
    mcp("add", "m", "-e", "KEY=hush-hush", "--", process.execPath, MIRROR),
    mcp("add", "m", "--scope", "project", "--", "touch", "started"),
  ])
  expect(statSync(own).mode & 0o777).toBe(0o600)

  const [listed, again, unclear] = await Promise.all([mcp("list"), mcp("add", "m", "--", "x"), mcp("remove", "m")])
  expect(listed.out).toMatch(/^m: connected, 1 tool\n.*^off: disabled\n.*^m: not started.*touch started/ms)
  expect(listed.out).not.toContain("hush")
  expect(box.exists("started")).toBe(false)
  expect(again).toMatchObject({ code: 1, err: expect.stringContaining("already") })
  expect(unclear).toMatchObject({ code: 2, err: expect.stringContaining("--scope") })

  await mcp("remove", "m", "-s", "project")
  expect(box.read(".mcp.json")).toBe(ours)
  box.write(".mcp.json", "{ oops")
  expect((await mcp("add", "n", "-s", "project", "--", "x")).err).toContain(".mcp.json, line 1")
  expect(box.read(".mcp.json")).toBe("{ oops")
})

test("a server that fails to start is quoted with its paths, and without its variables' values", async ({ box }) => {
  await box.finish(["mcp", "add", "notes", "-e", "TOKEN=hush-hush", "--", process.execPath, "hush-hush.js"])
  const { out } = await box.finish(["mcp", "list"])
  expect(out).toMatch(/\. It last logged: /)
  expect(out).toContain(`${box.home}/[redacted].js`)
})
