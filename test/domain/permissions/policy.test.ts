import { expect, test } from "vitest"
import { decide } from "../../../src/domain/permissions/policy.ts"
import { parseRule } from "../../../src/domain/permissions/rules.ts"
import { needsOfLine } from "../../support/needs.ts"

const run = (line: string) => needsOfLine(line, "/p")
const file = (_tag: string, path: string) => [{ _tag, path, real: path }]
const use = (tool: string) => [{ _tag: "Use", tool, free: false }]
const parsed = (rules = []) => rules.map((rule) => parseRule(rule, "/p", "/home"))
const judge = (needs, { mode = "default", allow, ask, deny } = {}) =>
  decide(needs, {
    mode,
    rules: { allow: parsed(allow), ask: parsed(ask), deny: parsed(deny) },
    roots: ["/p"],
    readable: [],
    own: ["/home/.config/tandem"],
  })

test.each([
  ["Deny", file("Edit", "/p/a"), { mode: "bypassPermissions", deny: ["Write"] }],
  ["Deny", file("Edit", "/p/a"), { mode: "plan", allow: ["edit"] }],
  ["Ask", await run("ls"), { mode: "plan" }],
  ["Allow", await run("ls"), { mode: "plan", allow: ["bash(ls *)"] }],
  ["Allow", await run("ls"), { mode: "bypassPermissions", ask: ["bash"] }],
  ["Ask", file("Edit", "/p/a"), { mode: "acceptEdits", ask: ["edit(a)"] }],
  ["Allow", file("Edit", "/p/a"), { mode: "acceptEdits" }],
  ["Ask", file("Edit", "/p-other/a"), { mode: "acceptEdits" }],
  ["Ask", file("Edit", "/p/.git/config"), { mode: "acceptEdits", allow: ["edit"] }],
  ["Ask", file("Edit", "/p/.tandem/settings.json"), { mode: "acceptEdits" }],
  ["Allow", file("Edit", "/p/src/a/b"), { allow: ["MultiEdit(src/**)"] }],
  ["Allow", file("Read", "/p/a"), {}],
  ["Ask", file("Read", "/etc/a"), {}],
  ["Deny", file("Read", "/p/deep/.ENV"), { deny: ["read(.env)"] }],
  ["Deny", file("Edit", "/home/.ssh/a"), { deny: ["read(~/.ssh/**)"] }],
  ["Deny", file("Read", "/p/caf\u00e9"), { deny: ["read(cafe\u0301)"] }],
  ["Deny", file("Read", "/p/[a"), { deny: ["read([a)"] }],
  ["Allow", await run("npm test:unit"), { allow: ["Bash(npm test:*)"] }],
  ["Ask", await run("npm testing"), { allow: ["bash(npm test *)"] }],
  ["Ask", await run("X=1 npm test"), { allow: ["bash(npm test *)"] }],
  ["Allow", await run("CI=1 npm test"), { allow: ["bash(CI=1 npm test *)"] }],
  ["Ask", await run("git $VERB"), { allow: ["bash(git *)"], deny: ["bash(git push *)"] }],
  ["Allow", use("mcp__notes__add"), { allow: ["mcp__notes"] }],
  ["Ask", use("mcp__notes2__add"), { allow: ["mcp__notes"] }],
  ["Ask", use("mcp__notes__add__all"), { allow: ["mcp__notes__add"] }],
])("%s for %j under %j", (verdict, needs, policy) => expect(judge(needs, policy)._tag).toBe(verdict))

test.each([
  "X=1 rm a",
  "env -i rm a",
  "/bin/rm a",
  "r'm' a",
  "ls | xargs rm",
  "sh -c 'ls; rm a'",
  "if ls; then rm a; fi",
])("a deny rule sees the command in %j", async (line) =>
  expect(judge(await run(line), { allow: ["bash"], deny: ["bash(rm *)"] })._tag).toBe("Deny"),
)

test.each([
  ["npm test a", "npm test b", "npm publish"],
  ["npm run lint", "npm run lint -- a", "npm run deploy"],
  ["git -C a status", "git -C a status", "git -C a push"],
  ["bash -c 'ls *'", "bash -c 'ls *'", "bash -c 'ls a; rm a'"],
  ["echo ls | sh", "echo ls | sh", "echo ls \\; rm a | sh"],
  ["python3 <<E\na\nE", "python3 <<E\na\nE", "python3 <<E\nb\nE"],
  ["nodejs -e a", "nodejs -e a", "nodejs -e b"],
  ["yarn node a.js", "yarn node a.js", "yarn node -e b"],
])('"always" on %j covers %j and not %j', async (first, like, unlike) => {
  const allow = judge(await run(first)).always
  expect([await run(like), await run(unlike)].map((needs) => judge(needs, { allow })._tag)).toEqual(["Allow", "Ask"])
})
