import { expect, test } from "vitest"
import { judgeUnder, needsOfLine as run } from "../../support/needs.ts"

const file = (_tag: string, path: string) => [{ _tag, path, real: path }]
const use = (tool: string) => [{ _tag: "Use", tool, free: false }]
const judge = (needs, policy) => judgeUnder(policy)(needs)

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
  ["Deny", file("Edit", "/home/me/.ssh/a"), { deny: ["read(~/.ssh/**)"] }],
  ["Deny", file("Read", "/p/caf\u00e9"), { deny: ["read(cafe\u0301)"] }],
  ["Deny", file("Read", "/p/[a"), { deny: ["read([a)"] }],
  ["Allow", await run("npm test:unit"), { allow: ["Bash(npm test:*)"] }],
  ["Ask", await run("npm testing"), { allow: ["bash(npm test *)"] }],
  ["Ask", await run("X=1 npm test"), { allow: ["bash(npm test *)"] }],
  ["Allow", await run("CI=1 npm test"), { allow: ["bash(CI=1 npm test *)"] }],
  ["Ask", await run("git $VERB"), { allow: ["bash(git *)"], deny: ["bash(git push *)"] }],
  ["Deny", use("job"), { deny: ["TaskStop"] }],
  ["Allow", use("mcp__notes__add"), { allow: ["mcp__notes"] }],
  ["Ask", use("mcp__notes2__add"), { allow: ["mcp__notes"] }],
  ["Ask", use("mcp__notes__add__all"), { allow: ["mcp__notes__add"] }],
])("%s for %j under %j", (verdict, needs, policy) => expect(judge(needs, policy)._tag).toBe(verdict))

test.each([
  ["secrets/**", "/p/app/secrets/k", "Deny"],
  ["secrets/", "/p/app/secrets/k", "Deny"],
  ["secrets/**", "/p/app/secrets.ts", "Allow"],
  ["./secrets/**", "/p/app/secrets/k", "Allow"],
  ["src/gen/**", "/p/app/src/gen/a", "Allow"],
  ["tmp/**", "/tmp/a", "Ask"],
  ["p", "/p/a", "Allow"],
  ["*.{pem,key}", "/p/a/b.key", "Deny"],
  [".env", "/other/.env", "Deny"],
  ["**/id_*", "/home/me/.ssh/id_rsa", "Deny"],
  ["/build", "/p/build/a", "Deny"],
  ["../other/*.txt", "/other/a.txt", "Deny"],
])("under a deny of read(%s), reading %s gives %s", (pattern, path, verdict) =>
  expect(judge(file("Read", path), { deny: [`read(${pattern})`] })._tag).toBe(verdict),
)

test("a folder that an allow rule names is only the one at the top", () =>
  expect(judge(file("Edit", "/p/app/src/a"), { allow: ["edit(src/**)"] })._tag).toBe("Ask"))

test.each([
  ["find . -name '*-delete*'", "find:*", "Allow"],
  ["find . -delete", "find:*", "Ask"],
  ["find . -name a '-exec' rm {} +", "find *", "Ask"],
  ["find . -fprint f", "find . *", "Ask"],
  ["find . -{print,delete}", "find *", "Ask"],
  ["find . -exec grep a {} +", "find * -exec grep *", "Allow"],
  ["find . -exec grep a {} + -delete", "find * -exec grep *", "Ask"],
])("%j under an allow of bash(%s) gives %s", async (line, pattern, verdict) =>
  expect(judge(await run(line), { allow: [`bash(${pattern})`] })._tag).toBe(verdict),
)

test.each([
  ...[".husky/pre-commit", "app/.envrc", ".vscode/tasks.json", ".ZED/settings.json", ".agents/skills/a/SKILL.md"]
    .concat(["lefthook.yml", ".pre-commit-config.yaml", "a.code-workspace", ".npmrc", "tools/hooks/pre-push"])
    .map((name) => ["/p", name, "Ask"]),
  ...[".gitignore", ".github/workflows/ci.yml", "src/profile.ts", "bin/run", ".eslintrc", "tools/a"].map((name) => [
    "/p",
    name,
    "Allow",
  ]),
  ...[".bashrc", ".ssh/authorized_keys", ".config/fish/config.fish", ".local/bin/ls", "Library/LaunchAgents/a"].map(
    (name) => ["/home/me", name, "Ask"],
  ),
  ["/home/me", "code/a/.gitignore", "Allow"],
  ["/home/me/.config/nvim", "init.lua", "Allow"],
  ["/p/.claude/worktrees/a", "src/a.ts", "Allow"],
])("in %s, acceptEdits and a broad rule meet %s with %s", (cwd, name, verdict) => {
  const policy = { cwd, mode: "acceptEdits", allow: ["edit"], runLater: ["/p/tools/hooks"] }
  expect(judge(file("Edit", `${cwd}/${name}`), policy)._tag).toBe(verdict)
})

test.each([
  ["edit(.vscode/**)", "Edit", "/p/.vscode/tasks.json"],
  ["edit(~/.cache/**)", "Edit", "/home/me/.cache/a"],
  ["read(~/.config/tandem/**)", "Read", "/home/me/.config/tandem/settings.json"],
])("%s covers the guarded file that it names", (rule, access, path) =>
  expect(judge(file(access, path), { allow: [rule] })._tag).toBe("Allow"),
)

test("in plan mode an answer covers no command, and none is offered", async () =>
  expect(judge(await run("ls"), { mode: "plan", answers: ["bash(ls *)"] })).toEqual({ _tag: "Ask", always: undefined }))

test.each([
  ["npm test a", "npm test b", "npm publish"],
  ["npm run lint", "npm run lint -- a", "npm run deploy"],
  ["git -C a status", "git -C a status", "git -C a push"],
  ["bash -c 'ls *'", "bash -c 'ls *'", "bash -c 'ls a; rm a'"],
  ["echo ls | sh", "echo ls | sh", "echo ls \\; rm a | sh"],
  ["python3 <<E\na\nE", "python3 <<E\na\nE", "python3 <<E\nb\nE"],
  ["nodejs -e a", "nodejs -e a", "nodejs -e b"],
  ["yarn node a.js", "yarn node a.js", "yarn node -e b"],
  ["rm a.log", "rm a.log", "rm a.log b"],
  ["cd a && rm -r b", "cd a && rm -r b", "cd ~ && rm -r b"],
  ["mv a b", "mv a b", "mv a c"],
  ["git reset --hard", "git reset --hard", "git reset --hard HEAD~9"],
  ["git push", "git push", "git push origin main"],
  ["git branch", "git branch -a", "git branch -D main"],
  ["docker volume ls", "docker volume inspect a", "docker volume rm a"],
  ["grep -r a .", "grep -r delete .", "ls"],
])('"always" on %j covers %j and not %j', async (first, like, unlike) => {
  const answers = judge(await run(first)).always
  expect([await run(like), await run(unlike)].map((needs) => judge(needs, { answers })._tag)).toEqual(["Allow", "Ask"])
})
