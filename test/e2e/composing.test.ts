/** The extension methods behind `@`, `!`, a rejection's reason and going back. */
import { execSync } from "node:child_process"
import { symlinkSync } from "node:fs"
import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { death, pidIn, test } from "../support/test.ts"

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
)

test("the user's own command runs unasked, reaches the model later, replays and can be undone", async ({ box }) => {
  box.settings({ permissions: { deny: ["bash(echo *)"] } })
  const editor = await box.editor({ args: ["--mode", "plan"] })
  const command = "echo made > a.txt; echo out-$((6*7)); exit 3"
  expect(await editor.send("_tandem/shell", { command })).toEqual({ stopReason: "end_turn" })
  expect([box.read("a.txt"), editor.questions(), box.model.requests]).toEqual(["made\n", [], []])

  await editor.prompt("!touch b.txt")
  expect(box.model.sent()).toMatch(/echo made > a\.txt.*out-42\\n\[[^\]]*3.*!touch b\.txt/)
  expect(box.exists("b.txt")).toBe(false)
  expect((await editor.send("_tandem/turns")).turns).toEqual([
    { prompt: [{ type: "text", text: "!touch b.txt" }], isShell: false, changedFiles: 0 },
    { prompt: [{ type: "text", text: `!${command}` }], isShell: true, changedFiles: 1 },
  ])

  const later = await box.editor({ session: { sessionId: editor.sessionId } })
  expect(later.cards()).toMatchObject([{ status: "failed", _meta: { tandem: { byUser: true } } }])
  await later.prompt("/undo 2")
  await later.prompt("Next.")
  expect([box.exists("a.txt"), box.model.sent().includes("out-42")]).toEqual([false, false])
  await expect(editor.send("_tandem/shell", { command: " " })).rejects.toMatchObject({ code: -32602 })
})

test("a cancel ends the user's own command, and the model is told how far it got", async ({ box }) => {
  const editor = await box.editor()
  const running = editor.send("_tandem/shell", { command: "echo so-$((6*7)); sleep 600 & echo $! > pid; wait" })
  const pid = await pidIn(box, "pid")
  await editor.until(() => JSON.stringify(editor.cards()).includes("so-42"))
  await editor.cancel()
  expect(await running).toEqual({ stopReason: "cancelled" })
  await death(pid)
  await editor.prompt()
  expect(box.model.sent()).toMatch(/so-42.*It was stopped/)
})

test("completion ranks names first, and leaves out what git ignores and what a rule denies", async ({ box }) => {
  for (const name of ["src/main.ts", "src/domain/x.ts", "main-notes.md", "out/main.js", "out/kept", "secret/main.key"])
    box.write(name, "")
  box.write(".gitignore", "out\n")
  execSync("git init -q && git add -f out/kept", { cwd: box.cwd })
  box.settings({ permissions: { deny: ["read(secret/**)"] } })
  const editor = await box.editor()
  const complete = async (query: string) => (await editor.send("_tandem/files", { query })).paths

  expect(await complete("MAIN")).toEqual(["main-notes.md", "src/main.ts", "src/domain/", "src/domain/x.ts"])
  expect(await complete("src/")).toEqual(["src/domain/", "src/main.ts", "src/domain/x.ts"])
  expect([await complete("kept"), await complete("secret")]).toEqual([["out/kept"], []])
  expect([await complete("out/main.js"), await complete("secret/main.key")]).toEqual([["out/main.js"], []])
  expect(await complete(`${box.cwd}/secret/`)).toEqual([])
  await editor.send("_tandem/shell", { command: "touch fresh" })
  expect(await complete("fresh")).toEqual(["fresh"])
})

test("a text gets the files that it names, however they are spelt, but none that a rule denies", async ({ box }) => {
  box.write("a.txt", "one\ntwo\nthree\n")
  box.write("my notes#1.md", "SPACED")
  box.write("it's a shot.png", PNG)
  box.write("big.txt", "x".repeat(300_000))
  box.write("docs/page.md", "")
  box.write(".env", "HIDDEN")
  symlinkSync(".env", box.path("link"))
  box.settings({ permissions: { deny: ["read(.env)"] } })
  const editor = await box.editor()
  const attach = (text: string) => editor.send("_tandem/attach", { text })
  const attached = async (text: string) =>
    (await attach(text)).prompt.slice(1).map((block) => block.resource?.text ?? block.type)

  for (const text of ['@"my notes#1.md"', "See @my\\ notes#1.md, please", "(@my notes#1.md)?"])
    expect(await attached(text), text).toEqual(["SPACED"])
  expect(await attached("@a.txt:2-3 and @a.txt#L1, in @docs/.")).toEqual(["two\nthree", "one", "page.md"])
  const shot = box.path("it's a shot.png")
  const dropped = [`"${shot}"`, `'${shot.replace("'", "'\\''")}'`, shot.replace(/[ ']/g, "\\$&"), shot]
  for (const text of [...dropped, `file://${encodeURI(shot)}`, `@${shot}`])
    expect(await attached(`What is ${text}?`), text).toEqual(["image"])
  expect(await attached(`Ask @alice or me@a.txt about a.txt, gone.png, "@/tmp" and @/.`)).toEqual([])

  const { prompt, warnings } = await attach("@.env @link @big.txt")
  expect(prompt.map(({ type }) => type)).toEqual(["text", "resource_link"])
  expect(warnings.join("\n")).toMatch(/^\.env was not.*\nlink was not.*\n.*big\.txt\. It is too long\.$/)
  expect((await attach("/export @a.txt")).prompt).toMatchObject([{ text: "/export " }, { type: "resource" }])
})

test("a rejection's reason reaches the model with it", async ({ box }) => {
  const editor = await box.editor()
  editor.answers["session/request_permission"] = () => ({
    outcome: { outcome: "selected", optionId: "reject" },
    _meta: { tandem: { reason: "Use make." } },
  })
  box.model.will(call("bash", { command: "touch a" }))
  await editor.prompt()
  expect(box.model.sent()).toContain("the user rejected this call. They said: Use make.")
})
