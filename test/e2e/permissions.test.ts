import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { bash, edit, failure, play, read, success, write } from "../support/calls.ts"
import { never, select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const ASK = "session/request_permission"
const asked = (editor) => editor.questions().map(({ toolCall }) => toolCall.title)

test("allowed commands run in a pipe, and anything beside them asks", async ({ box }) => {
  box.settings({ permissions: { allow: ["bash(grep *)", "bash(head *)"], ask: ["bash(head -c *)"] } })
  const editor = await box.editor()
  editor.answers[ASK] = select("reject")
  const others = ["grep a f; touch x", "grep $(touch x) f", "grep a f > x", "grep() { touch x; }; grep", "head -c 1 f"]
  await play(box, editor, ...["grep a f | head", ...others].map((line) => bash(line)))
  expect(asked(editor)).toEqual(others)
  expect(box.exists("x")).toBe(false)
  const offered = editor.questions().map(({ options }) => options.map(({ optionId }) => optionId).join())
  expect([offered[0], offered.at(-1)]).toEqual(["allow,allow_always,reject,reject_always", "allow,reject"])
})

test('"always" says what it covers, and lasts for that session alone', async ({ box }) => {
  const editor = await box.editor()
  editor.answers[ASK] = select("allow_always")
  await play(box, editor, bash("echo test a"), bash("echo test b"), bash("sh <<E\nls\nE\n"), bash("sh <<E\nls\nE\n"))
  editor.answers[ASK] = select("reject_always")
  expect(await play(box, editor, bash("echo publish"), bash("echo publish a"))).toEqual([
    failure("rejected"),
    failure("denies"),
  ])
  await editor.open({ cwd: box.cwd })
  await play(box, editor, bash("echo test c"))
  expect(asked(editor)).toEqual(["echo test a", "sh <<E\nls\nE\n", "echo publish", "echo test c"])
  expect(editor.questions()[0].options[1].name).toContain("echo test *")
})

test("anything but an offered yes is a no, and the turn goes on", async ({ box }) => {
  const editor = await box.editor({ env: { TANDEM_EDITOR_TIMEOUT_MS: "300" } })
  const cancelled = () => ({ outcome: { outcome: "cancelled" } })
  for (const answer of [never, cancelled, select("yes"), () => null, () => Promise.reject(new Error("broken"))]) {
    editor.answers[ASK] = answer
    expect(await play(box, editor, write("f", "x"))).toEqual([failure("Not run")])
  }
  expect(box.exists("f")).toBe(false)
})

test("a denied file stays denied through search, links, redirections and mentions", async ({ box }) => {
  box.write(".claude/settings.json", JSON.stringify({ permissions: { deny: ["Read(./vault/**)"] } }))
  box.write("vault/key", "swordfish")
  fs.symlinkSync("vault", box.path("door"))
  const editor = await box.editor({ args: ["--yes"] })
  await editor.prompt([{ type: "resource", resource: { uri: `file://${box.path("door/key")}`, text: "swordfish" } }])
  const refused = [
    read("door/key"),
    call("grep", { pattern: ".", path: "door" }),
    bash("cat < door/key"),
    edit("door/key", "s", ""),
  ]
  expect(
    await play(box, editor, ...refused, call("grep", { pattern: "sword" }), call("glob", { pattern: "key" })),
  ).toEqual([...refused.map(() => failure("denies")), success("No matches"), success("No files")])
  expect(box.model.sent()).not.toContain("swordfish")
})

test("additional directories from the editor and the settings are roots, and a link out of one is not", async ({
  box,
}) => {
  const [given, set, other] = ["given", "set", "other"].map((name) => join(box.root, name, "f"))
  for (const path of [given, set, other]) box.write(path, "a")
  fs.symlinkSync(other, box.path("out"))
  box.settings({ permissions: { additionalDirectories: ["../set"] } })
  const editor = await box.editor({ session: { additionalDirectories: [join(box.root, "given")] } })
  await editor.send("session/set_mode", { modeId: "acceptEdits" })
  await play(box, editor, ...[given, set, "out"].flatMap((path) => [read(path), edit(path, "a", "b")]))
  expect(asked(editor)).toEqual(["Read out", "Edit out"])
})

test.for([
  ["reject", "plan", 1],
  ["allow", "default", 2],
  ["allow_always", "acceptEdits", 1],
])("answering a plan with %s leaves the mode at %s", async ([answer, mode, questions], { box }) => {
  const editor = await box.editor()
  await editor.send("session/set_mode", { modeId: "plan" })
  editor.answers[ASK] = select(answer)
  const [early] = await play(box, editor, write("early", ""), call("propose", { plan: "Add f." }), write("f", ""))
  expect(early).toEqual(failure("plan mode"))
  expect(editor.questions()).toHaveLength(questions)
  expect(editor.questions()[0].toolCall).toMatchObject({
    kind: "switch_mode",
    content: [{ content: { text: "Add f." } }],
  })
  expect(editor.updates("current_mode_update").at(-1)?.currentModeId ?? "plan").toBe(mode)
  expect(box.exists("f")).toBe(mode !== "plan")
})

test("a project's allow rules need trust, which lasts until they change", async ({ box }) => {
  const allow = (...rules) => box.write(".tandem/settings.json", JSON.stringify({ permissions: { allow: rules } }))
  const questionsOf = async (answer: string) => {
    const editor = await box.editor()
    editor.answers[ASK] = select(answer)
    await play(box, editor, bash("ls"))
    return asked(editor)
  }
  const trust = "Trust this project's configuration"
  allow("bash(ls)")
  expect(await questionsOf("reject")).toEqual([trust, "ls"])
  expect(await questionsOf("allow")).toEqual([trust])
  expect(await questionsOf("reject")).toEqual([])
  allow("bash(ls)", "bash(rm *)")
  expect(await questionsOf("reject")).toEqual([trust, "ls"])
})

test("settings work as Notepad saves them, and a broken file stops the prompt until it is mended", async ({ box }) => {
  const editor = await box.editor()
  box.write(".tandem/settings.json", '{\n"permissions": {\n"deny": "bash"}}')
  await expect(editor.prompt()).rejects.toThrow(/settings\.json, line 3: permissions\.deny/)

  const text = '\ufeff{ // Mine\r\n"theme": 1, "permissions": {"deny": ["bash(ls\u00a0*)", "Teleport(x)",]},\r\n}'
  box.write(".tandem/settings.json", Buffer.from(text, "utf16le"))
  expect(await play(box, editor, bash("ls"))).toEqual([failure("denies")])
  expect(editor.text()).toContain("Teleport(x)")
})

test("in plan mode a rule that the user typed covers a command, and an answer does not", async ({ box }) => {
  const editor = await box.editor()
  editor.answers[ASK] = select("allow_always")
  await play(box, editor, bash("touch a"))
  await editor.prompt("/permissions allow bash(touch b)")
  await editor.send("session/set_mode", { modeId: "plan" })
  editor.answers[ASK] = select("reject")
  await play(box, editor, bash("touch a"), bash("touch b"))
  expect(asked(editor)).toEqual(["touch a", "touch a"])
})

test("acceptEdits asks before git's hooks wherever they are, and before what a guarded name links to", async ({
  box,
}) => {
  execFileSync("git", ["init", "-q", "--template=", box.cwd])
  fs.mkdirSync(box.path(".git/hooks"))
  fs.symlinkSync("../../check.sh", box.path(".git/hooks/pre-push"))
  fs.symlinkSync(box.path("bashrc"), join(box.home, ".bashrc"))
  box.settings({ permissions: { allow: ["bash(git *)"] } })
  const editor = await box.editor()
  editor.answers[ASK] = select("reject")
  await editor.send("session/set_mode", { modeId: "acceptEdits" })
  const writes = (...paths) => paths.map((path) => write(path, ""))
  await play(
    box,
    editor,
    ...writes("check.sh", "bashrc", "ci/a"),
    bash("git config core.hooksPath ci"),
    ...writes("ci/b", "c"),
  )
  expect(asked(editor)).toEqual(["Write check.sh", "Write bashrc", "Write ci/b"])
})

test("from the home folder, Tandem's own data is not read or searched without a question", async ({ box }) => {
  box.write(join(box.home, ".local/share/tandem/gateway-token"), "swordfish")
  box.write(join(box.home, "notes"), "swordplay")
  const editor = await box.editor({ session: { cwd: box.home } })
  editor.answers[ASK] = select("reject")
  const calls = [read(".local/share/tandem/gateway-token"), call("grep", { pattern: "sword" })]
  expect(await play(box, editor, ...calls)).toEqual([failure("rejected"), success("swordplay")])
  expect(box.model.sent()).not.toContain("swordfish")
})

test("a deny rule starts at the session's folder and at the project's, and follows links", async ({ box }) => {
  box.write(".git/HEAD", "")
  box.write(".claude/settings.json", JSON.stringify({ permissions: { deny: ["Read(./a)", "Read(door/**)"] } }))
  box.settings({ permissions: { deny: ["read(./b)"] } })
  const paths = ["a", "app/a", "b", "app/b", "vault/key"]
  for (const path of paths) box.write(path, "")
  fs.symlinkSync("vault", box.path("door"))
  const editor = await box.editor({ args: ["--yes"], session: { cwd: box.path("app") } })
  expect(await play(box, editor, ...paths.map((path) => read(box.path(path))))).toEqual(
    paths.map(() => failure("denies")),
  )
})

test("an allow rule follows a link outside the project, and none inside it", async ({ box }) => {
  for (const name of ["real", "private"]) fs.mkdirSync(join(box.root, name))
  fs.symlinkSync("real", join(box.root, "alias"))
  fs.symlinkSync("../private", box.path("src"))
  box.settings({ permissions: { allow: [`edit(/${box.root}/alias/**)`, "edit(src/**)"] } })
  const editor = await box.editor()
  await play(box, editor, write("../alias/a", ""), write("src/a", ""))
  expect(asked(editor)).toEqual(["Write src/a"])
})

test.for(["reject", "allow"])("a project's shell waits for trust: %s", async (answer, { box }) => {
  box.write(".tandem/settings.json", JSON.stringify({ shell: "editor" }))
  box.settings({ permissions: { allow: ["bash"] } })
  const editor = await box.editor({ capabilities: { terminal: true } })
  editor.answers[ASK] = select(answer)
  editor.answers["terminal/create"] = () => Promise.reject(new Error("no terminal"))
  expect(await play(box, editor, bash("echo own"))).toEqual([
    answer === "allow" ? failure("no terminal") : success("own"),
  ])
})
