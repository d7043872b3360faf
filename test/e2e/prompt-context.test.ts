import { mkdirSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { MAX_CONFIG_BYTES, MAX_IMPORTED_BYTES, MAX_IMPORTS } from "../../src/domain/limits.ts"
import { bash, failure, play, read } from "../support/calls.ts"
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
  expect(editor.text().match(/\w+\.md(?= was not sent)/g)).toEqual(["out.md", "link.md"])
})

test.for(["../project", "."])("from ~/%s, Claude Code's places are read, each once", async (start, { box }) => {
  const cwd = join(box.home, start)
  box.write(join(box.home, "dotfiles/mine.md"), "rule-mine @beside.md @~/notes.md @lost.md")
  box.write(join(box.home, "dotfiles/beside.md"), "rule-beside")
  box.write(join(box.home, "notes.md"), "rule-notes")
  box.write(join(box.home, ".claude/rules/a.md"), "rule-always")
  symlinkSync(join(box.home, "dotfiles/mine.md"), join(box.home, ".claude/CLAUDE.md"))
  box.write(join(cwd, "CLAUDE.local.md"), "rule-local")
  box.write(join(cwd, ".claude/rules/deep/b.md"), "---\ndescription: rule-matter\n---\nrule-deep")
  box.write(join(cwd, ".claude/rules/broken.md"), "---\npaths: ['a\n---\nrule-broken")
  symlinkSync("..", join(cwd, ".claude/rules/deep/circle"))
  const editor = await box.editor({ session: { cwd } })
  await editor.prompt()

  expect(
    box.model
      .sent()
      .match(/rule-\w+/g)
      .toSorted(),
  ).toEqual(["always", "beside", "deep", "local", "mine", "notes"].map((name) => `rule-${name}`))
  expect(editor.text().match(/skipped.*/g)).toEqual([
    expect.stringContaining("imports lost.md, which does not exist"),
    expect.stringMatching(/broken\.md, line 2/),
  ])
  expect((await box.finish(["doctor", "-C", cwd])).out).toMatch(/notes\.md, imported by .*CLAUDE\.md[^]*lost\.md/)
})

test("a rule with paths joins once such a file is touched, and follows its file from then on", async ({ box }) => {
  const rule = (text: string) => box.write(".claude/rules/api.md", `---\npaths: src/**/*.ts\n---\n${text}`)
  rule("rule-first")
  for (const name of ["src/a.md", "src/api/a.ts"]) box.write(name, "")
  const editor = await box.editor()
  await play(box, editor, read("src/a.md"))
  expect(box.model.sent()).not.toContain("rule-")

  await play(box, editor, read("src/api/a.ts"))
  await editor.prompt()
  rule("rule-second")
  await editor.prompt()
  rmSync(box.path(".claude/rules/api.md"))
  await editor.prompt()
  expect(box.model.sent().match(/rule-\w+|no longer apply/g)).toEqual(["rule-first", "rule-second", "no longer apply"])
})

test("imports and links obey the rules for read, and the user is told", async ({ box }) => {
  box.settings({ permissions: { ask: ["read(private/**)"], deny: ["read(.env)"] } })
  box.write("AGENTS.md", "rule-root @private/a.md @.env")
  box.write("private/a.md", "rule-asked")
  box.write("private/b.md", "---\ndescription: rule-skill\n---\nSteps.")
  box.write(".env", "rule-denied")
  symlinkSync("private/a.md", box.path("CLAUDE.md"))
  mkdirSync(box.path(".agents/skills/b"), { recursive: true })
  symlinkSync(box.path("private/b.md"), box.path(".agents/skills/b/SKILL.md"))
  const editor = await box.editor()
  await editor.prompt()

  expect(box.model.sent().match(/rule-\w+/g)).toEqual(["rule-root"])
  expect(editor.text()).toMatch(/SKILL\.md.*asks[^]*a\.md.*asks[^]*\.env.*denies[^]*CLAUDE\.md.*asks/)
})

test("the user's instructions may be a link to anywhere, and a project's may not leave it", async ({ box }) => {
  for (const name of ["mine", "private"]) box.write(join(box.home, `${name}.md`), `rule-${name}`)
  box.settings({})
  symlinkSync(join(box.home, "mine.md"), join(box.home, ".config/tandem/AGENTS.md"))
  symlinkSync(join(box.home, "private.md"), box.path("AGENTS.md"))
  await (await box.editor()).prompt()

  expect(box.model.sent().match(/rule-\w+/g)).toEqual(["rule-mine"])
})

test("a project's file that the user's instructions import cannot lead out of the project", async ({ box }) => {
  box.write(join(box.home, ".claude/CLAUDE.md"), `@${box.path("notes.md")}`)
  box.write(join(box.home, "private.md"), "rule-private")
  box.write("notes.md", "rule-notes @~/private.md")
  await (await box.editor()).prompt()

  expect(box.model.sent().match(/rule-\w+/g)).toEqual(["rule-notes"])
})

test.for(["Downloads/p", "."])("from ~/%s, a home that is a repository is not the project", async (start, { box }) => {
  box.write(join(box.home, ".git/HEAD"), "")
  box.write(join(box.home, ".ssh/id"), "rule-key")
  box.write(join(box.home, ".claude/settings.json"), JSON.stringify({ permissions: { deny: ["Bash(ls)"] } }))
  box.write(join(box.home, "Downloads/p/AGENTS.md"), "rule-p @~/.ssh/id")
  const editor = await box.editor({ session: { cwd: join(box.home, start) } })
  await editor.prompt([link(`file://${box.home}/Downloads/p/a`)])

  expect(box.model.sent().match(/rule-\w+/g)).toEqual(["rule-p"])
  expect(await play(box, editor, bash("ls"))).toEqual([failure("denies")])
})

test("imports past the limits are left out, with a word to the user", async ({ box }) => {
  const names = Array.from({ length: MAX_IMPORTS + 1 }, (_, index) => `${index}.md`)
  for (const name of names) box.write(name, `rule-${name}`)
  box.write("1.md", "x".repeat(MAX_IMPORTED_BYTES))
  box.write("AGENTS.md", names.map((name) => `@${name}`).join(" "))
  const editor = await box.editor()
  await editor.prompt()

  expect(box.model.sent().match(/rule-\w+/g)).toHaveLength(MAX_IMPORTS - 1)
  expect(editor.text()).toMatch(/1\.md would take[^]*more than/)
})

test("the user is told of instructions that cannot be used", async ({ box }) => {
  box.write("AGENTS.md", "x".repeat(MAX_CONFIG_BYTES + 1))
  box.write("CLAUDE.md", Buffer.from(PNG, "base64"))
  const editor = await box.editor()

  expect(await editor.prompt()).toBe("end_turn")
  expect(editor.text()).toMatch(/skipped.*AGENTS\.md[^]*skipped.*CLAUDE\.md/)
})
