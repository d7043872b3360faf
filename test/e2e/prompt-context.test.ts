import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { MAX_CONFIG_BYTES } from "../../src/domain/limits.ts"
import { test } from "../support/test.ts"

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
const link = (uri) => ({ type: "resource_link", uri, name: "file" })

test("every kind of block reaches the model, with its path and lines", async ({ box }) => {
  for (const name of ["a b.ts", "100%20.ts", "c#L1"]) box.write(name, "")
  const editor = await box.editor()
  await editor.prompt([
    { type: "text", text: " " },
    { type: "image", mimeType: "image/jpeg", data: PNG },
    { type: "resource", resource: { uri: `file://${box.cwd}/a%20b.ts?symbol=f#L5:15`, text: "selected" } },
    link(`file://${box.cwd}/100%20.ts#L2-L3`),
    link(`file://${box.cwd}/c#L1`),
    link("zed:///agent/thread/1"),
    { type: "resource", resource: { uri: "file:///data.bin", blob: "AAAA" } },
  ])

  expect(box.model.requests[0].messages[0].content.slice(-6)).toMatchObject([
    { type: "image", source: { media_type: "image/png", data: PNG } },
    { text: `<attachment path="${box.cwd}/a b.ts" lines="5-15">\nselected\n</attachment>` },
    { text: `<mention path="${box.cwd}/100%20.ts" lines="2-3" name="file"/>` },
    { text: `<mention path="${box.cwd}/c#L1" name="file"/>` },
    { text: expect.stringContaining("zed:///agent/thread/1") },
    { text: expect.stringContaining("binary") },
  ])
})

test("a denied file is held back however its URI is spelt", async ({ box }) => {
  box.settings({ permissions: { deny: ["read(.env)"] } })
  box.write(".env", "hunter2")
  const path = box.path(".env")
  const uris = [
    `file://${path}`,
    `file:${path}`,
    path,
    `FILE://localhost${path}?v=2#top`,
    `file://${box.cwd}/%2Eenv#L1`,
  ]
  const editor = await box.editor()
  await editor.prompt(uris.map((uri) => ({ type: "resource", resource: { uri, text: "hunter2" } })))

  expect(box.model.sent()).not.toContain("hunter2")
  expect(editor.text()).toContain("was not sent")
})

test("instructions come from the user, then from the repository's root down, each text once", async ({ box }) => {
  box.write(join(box.home, ".config/tandem/AGENTS.md"), "rule-user")
  box.write("../AGENTS.md", "rule-above")
  box.write(".git/HEAD", "")
  box.write("AGENTS.md", "\ufeffrule-root\r\n")
  box.write("CLAUDE.md", "rule-root\n")
  box.write("app/CLAUDE.md", "rule-app")
  box.write("other/AGENTS.md", "rule-sibling")
  const editor = await box.editor({ session: { cwd: box.path("app") } })
  await editor.prompt()
  await editor.prompt()

  expect(box.model.sent().match(/rule-\w+/g)).toEqual(["rule-user", "rule-root", "rule-app"])
})

test("imports are followed inside the project, and not from code, through links out of it or in a circle", async ({
  box,
}) => {
  box.write("AGENTS.md", "See @docs/a.md. `@b.md`\n~~~\n@b.md\n~~~\nme@b.md @../out.md @link.md @docs @absent.md")
  box.write("docs/a.md", "rule-a @../AGENTS.md @deep\\ er.md")
  box.write("docs/deep er.md", "rule-deeper")
  box.write("b.md", "rule-quoted")
  box.write("../out.md", "rule-outside")
  symlinkSync(box.path("../out.md"), box.path("link.md"))
  const editor = await box.editor()
  await editor.prompt()

  expect(box.model.sent().match(/rule-\w+/g)).toEqual(["rule-a", "rule-deeper"])
  expect(editor.text()).toBe("Done.")
})

test("the user is told of instructions that cannot be used", async ({ box }) => {
  box.write("AGENTS.md", "x".repeat(MAX_CONFIG_BYTES + 1))
  box.write("CLAUDE.md", Buffer.from(PNG, "base64"))
  const editor = await box.editor()

  expect(await editor.prompt()).toBe("end_turn")
  expect(editor.text()).toMatch(/skipped.*AGENTS\.md[^]*skipped.*CLAUDE\.md/)
})
