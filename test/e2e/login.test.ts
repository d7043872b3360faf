import * as fs from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { API_KEY, type Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const STORED = "sk-ant-dummy-stored-key"
const NO_KEY = { ANTHROPIC_API_KEY: undefined }

const keyFile = (box: Sandbox) => join(box.home, ".local/share/tandem/api-key")
const lastKey = (box: Sandbox) => box.model.headers.at(-1).authorization.replace("Bearer ", "")

/** Chooses the keychain, and gives an environment in which `script` is its command. */
const withKeychain = (box: Sandbox, script: string) => {
  box.settings({ credentials: "keychain" })
  box.write("../bin/secret-tool", `#!/bin/sh\ncd "${box.root}"\necho "$@" >> arguments\n${script}\n`)
  fs.chmodSync(box.path("../bin/secret-tool"), 0o755)
  return { ...NO_KEY, PATH: `${box.path("../bin")}:${process.env.PATH}` }
}

test("a key stored by login serves a running editor, until logout", async ({ box }) => {
  const editor = await box.editor({ env: NO_KEY, capabilities: { auth: { terminal: true } } })
  const [{ id: methodId, args }] = editor.info.authMethods
  const needsLogin = { code: -32000, message: expect.stringContaining("tandem login") }
  await expect(editor.prompt()).rejects.toMatchObject(needsLogin)
  await expect(editor.request("authenticate", { methodId })).rejects.toMatchObject(needsLogin)

  expect(await box.finish(["--acp", ...args], { env: NO_KEY, stdin: ` "${STORED}"\r\n` })).toMatchObject({ code: 0 })
  expect(fs.statSync(keyFile(box)).mode & 0o777).toBe(0o600)
  expect(await editor.request("authenticate", { methodId })).toEqual({})
  await editor.prompt()
  expect(lastKey(box)).toBe(STORED)

  await editor.request("logout")
  expect(box.exists(keyFile(box))).toBe(false)
  await expect(editor.prompt()).rejects.toMatchObject(needsLogin)
})

test("the environment wins over a stored key, and login and logout say so", async ({ box }) => {
  expect((await box.finish(["login"], { stdin: STORED })).err).toContain("wins")
  await box.finish(["-p", "Hi"])
  expect(lastKey(box)).toBe(API_KEY)
  await box.finish(["-p", "Hi"], { env: { ...NO_KEY, ANTHROPIC_AUTH_TOKEN: "dummy-token" } })
  expect(lastKey(box)).toBe("dummy-token")
  expect(await box.finish(["logout"])).toMatchObject({ code: 0, err: expect.stringContaining("wins") })
  expect(box.exists(keyFile(box))).toBe(false)
})

test("login refuses what cannot be a key, and keeps the old one", async ({ box }) => {
  box.write(keyFile(box), STORED)
  for (const stdin of ["", "two words\n"]) expect((await box.finish(["login"], { stdin })).code).toBe(1)
  expect(box.read(keyFile(box))).toBe(STORED)
})

test.runIf(process.platform === "linux")("with the keychain chosen, the file is never used", async ({ box }) => {
  const env = withKeychain(
    box,
    "case $1 in store) cat > vault;; lookup) [ -f vault ] && cat vault;; clear) rm -f vault;; esac",
  )
  box.write(keyFile(box), "sk-ant-dummy-in-the-file")
  expect((await box.finish(["-p", "Hi"], { env })).err).toContain("There is no API key")

  expect((await box.finish(["login"], { env, stdin: STORED })).out).toContain("keychain")
  await box.finish(["-p", "Hi"], { env })
  expect(lastKey(box)).toBe(STORED)
  expect(box.read("../arguments")).not.toContain(STORED)
  await box.finish(["logout"], { env })
  expect([box.exists("../vault"), box.read(keyFile(box))]).toEqual([false, "sk-ant-dummy-in-the-file"])
})

test.runIf(process.platform === "linux")(
  "a broken or missing keychain is an error, not a fallback",
  async ({ box }) => {
    const env = withKeychain(box, 'echo "No D-Bus for $(cat)" >&2; exit 1')
    const { code, err } = await box.finish(["login"], { env, stdin: STORED })
    expect([code, err]).toEqual([1, expect.stringContaining("keychain failed. No D-Bus for [redacted]")])

    const missing = await box.finish(["login"], { env: { ...NO_KEY, PATH: box.cwd }, stdin: STORED })
    expect(missing).toMatchObject({ code: 1, err: expect.stringContaining("secret-tool") })
    expect(box.exists(keyFile(box))).toBe(false)
  },
)

test("no key reaches a session file, stderr, the editor or the conversation", async ({ box }) => {
  box.write(keyFile(box), STORED)
  box.write("AGENTS.md", `Our key is ${API_KEY}.`)
  box.write("config.txt", `name=a\nkey=${API_KEY}\n`)
  const editor = await box.editor({ args: ["--yes"], env: { TANDEM_LOG: "trace" } })
  box.model.will(
    call("bash", { command: `env; cat config.txt ${keyFile(box)}` }),
    call("read", { path: "config.txt" }),
    call("edit", { path: "config.txt", old_string: "name=a", new_string: "name=b" }),
    { error: { status: 500, message: `Bad day for ${API_KEY}`, headers: { "retry-after": "0" } } },
    { error: { status: 401, message: `Unknown key ${API_KEY}` } },
  )
  const prompt = [
    { type: "text", text: `${"x".repeat(58)} ${API_KEY} and ${STORED}` },
    { type: "resource", resource: { uri: `file://${box.path("config.txt")}`, text: box.read("config.txt") } },
  ]
  await expect(editor.prompt(prompt)).rejects.toThrow("Unknown key [redacted]")

  const data = join(box.home, ".local/share/tandem/sessions")
  const files = fs.readdirSync(data, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const stored = files.map((entry) => box.read(join(entry.parentPath, entry.name)))
  expect(stored.join()).toContain("[redacted]")
  for (const text of [...stored, editor.agent.err, JSON.stringify(editor.messages), box.model.sent()]) {
    expect(text).not.toContain("sk-ant-dummy")
  }
  expect(box.model.sent().match(/Our key is/g)).toHaveLength(1)
  expect(box.read("config.txt")).toBe(`name=b\nkey=${API_KEY}\n`)
})

test("a key that cannot be a header fails at once without being quoted", async ({ box }) => {
  const { code, err } = await box.finish(["-p", "Hi"], { env: { ANTHROPIC_API_KEY: `${API_KEY}\nmore` } })
  expect([code, err]).toEqual([1, expect.stringContaining("header")])
  expect(err).not.toMatch(/sk-ant-dummy|Retrying/)
})

test("doctor passes a sound set-up, with or without the Models API", async ({ box }) => {
  expect(await box.finish(["doctor"])).toMatchObject({ code: 0, out: expect.stringContaining("lists no models") })
  box.model.models = [{ id: "one" }]
  const { code, out } = await box.finish(["doctor"])
  expect([code, out]).toEqual([
    0,
    expect.stringMatching(/key: from the environment.*offers 1 model.*ripgrep.*settings/s),
  ])
})

test("doctor names each fault and how to mend it", async ({ box }) => {
  box.settings({ mcpServers: { absent: { command: box.path("no-such-server") } } })
  box.model.summary = { error: { status: 401, message: `Unknown key ${API_KEY}` } }
  const { code, out } = await box.finish(["doctor"])
  expect(code).toBe(1)
  expect(out).toMatch(/FAIL {2}endpoint: .*Unknown key \[redacted].*\n +Check the key/)
  expect(out).toMatch(/FAIL {2}mcp absent: .*\n +Run its command/)

  box.settings('{\n  "model": oops\n}')
  expect((await box.finish(["doctor"])).out).toMatch(/FAIL {2}settings: .*settings\.json.*line 2/)
  box.settings({})
  expect((await box.finish(["doctor"], { env: NO_KEY })).out).toMatch(/FAIL {2}key: .*\n +Run `tandem login`/)
})
