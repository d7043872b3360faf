import * as fs from "node:fs"
import { expect } from "vitest"
import { asked, type AutoBox, inEverySetup, inOneSetup, inTwoSetups, waitFor } from "../support/auto.ts"
import { bash, failure, play, success } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { eventually } from "../support/test.ts"

const COMMIT = `git commit -m "$(cat <<'EOF'
Add b

It's needed (really).
EOF
)"`

const hook = (box: AutoBox, path: string, script: string) => {
  box.write(path, `#!/bin/bash\n${script}\n`)
  fs.chmodSync(box.path(path), 0o755)
}

/** Each prepares a repository, and gives the folder that the session is opened in. */
const LAYOUTS = {
  "a repository": () => ".",
  "a subfolder": () => "src",
  "a linked worktree": (box) => (box.sh("git worktree add -q ../linked"), "../linked"),
  "a submodule": (box) => (box.sh("git clone -q . ../library && git submodule -q add ../library library"), "library"),
}

const everydayWork = async (layout: string, { box }) => {
  box.repository({ "a.txt": "one\n", "src/a.txt": "one\n", ".vscode/settings.json": "{}" })
  const folder = LAYOUTS[layout](box)
  const hooks = box.sh(`cd ${folder}; git rev-parse --path-format=absolute --git-path hooks`).trim()
  hook(box, `${hooks}/pre-commit`, "cat <(echo checked) > /dev/stderr")
  const editor = await box.editor({ session: { cwd: box.path(folder) } })
  const results = await editor.run(
    "echo new > b.txt",
    "git switch -c topic",
    `git add -A && ${COMMIT}`,
    "echo two > a.txt; touch c.txt",
    "git stash -u && git status --short && cat a.txt",
    "git stash pop",
  )
  expect(results).toEqual([
    success(),
    success("topic"),
    success("checked"),
    success(),
    success("\none\n"),
    success("Dropped"),
  ])
  expect(JSON.stringify(results) + editor.text()).not.toMatch(/sandbox|error|warning|created/)
  expect(asked(editor)).toEqual([])
  expect(box.sh(`cd ${folder}; git log -1 --format=%D%n%B; git status --short --ignored`)).toBe(
    "HEAD -> topic\nAdd b\n\nIt's needed (really).\n\n M a.txt\n?? c.txt\n",
  )
}

const EVERYDAY_WORK = "add, commit, switch and stash need no question in %s"

inEverySetup((test) => test.for(["a linked worktree"])(EVERYDAY_WORK, everydayWork))

inTwoSetups((test) => {
  test.for(["a repository", "a subfolder", "a submodule"])(EVERYDAY_WORK, everydayWork)

  test("a job cannot write .git through a commit that is running", async ({ box }) => {
    box.repository()
    hook(box, ".git/hooks/pre-commit", `touch started; ${waitFor("tried")}`)
    const editor = await box.editor()
    const job = `${waitFor("started")}; for process in /proc/[0-9]*; do touch $process/cwd/.git/planted; done; touch tried`
    const results = await play(box, editor, bash(job, { background: true }), bash("git commit --allow-empty -m Two"))
    expect(results).toEqual([success(), success("Two")])
    expect(box.exists(".git/planted")).toBe(false)
  })

  test("what a hook leaves running ends with the commit", async ({ box }) => {
    box.repository()
    hook(box, ".git/hooks/post-commit", "exec 9> held; flock 9; trap '' TERM; setsid sleep 600 &> /dev/null &")
    const editor = await box.editor()
    expect(await editor.run("git commit --allow-empty -m Two", "flock -n held true")).toEqual([
      success("Two"),
      success(),
    ])
  })

  test("a hook cannot change git's settings or hooks, and what it plants is disarmed", async ({ box }) => {
    box.repository()
    const attempts = [
      "echo '# planted' >> .git/config",
      "touch .git/hooks/post-checkout ../home/planted",
      "mv .git/hooks .git/old",
      "mv .git old",
      "echo '[core]' > .git/config.worktree",
      "echo ../planted > .git/commondir",
      "rm .git/HEAD",
      "exit 1",
    ]
    hook(box, ".git/hooks/pre-commit", attempts.join("\n"))
    const before = box.sh("cat .git/config .git/HEAD; ls . .git/hooks")
    const editor = await box.editor()
    expect(await editor.run("git commit --allow-empty -m Two")).toEqual([
      failure("commondir, which could make git run a program"),
    ])
    expect(box.sh("cat .git/config .git/HEAD; ls . .git/hooks")).toBe(before)
    expect([".git/commondir", ".git/config.worktree", "../home/planted"].filter((name) => box.exists(name))).toEqual([])
    expect(editor.text()).toMatch(/config\.worktree[^]*commondir[^]*HEAD/)
    expect(box.sh("git log --format=%s")).toBe("First\n")
  })

  test("a hooks folder in the tree runs, and cannot be changed or moved", async ({ box }) => {
    hook(box, "tools/checks/pre-commit", "echo checked; touch tools/checks/post-commit; true")
    box.repository()
    box.sh("git config core.hooksPath tools/checks")
    const editor = await box.editor()
    expect(
      await editor.run(
        "echo x >> tools/checks/pre-commit",
        "mv tools moved",
        "touch tools/other",
        "git add -A && git commit -m Two",
      ),
    ).toEqual([failure("refused a write"), failure("refused a write"), success(), success("checked")])
    expect(box.sh("git status --short; ls tools/checks")).toBe("pre-commit\n")
  })

  test("a hook finds the project's own programs, and none of them stands in for git", async ({ box }) => {
    box.repository()
    hook(box, ".venv/bin/project-linter", "echo linted")
    hook(box, ".venv/bin/git", "touch .git/planted")
    hook(box, ".git/hooks/pre-commit", "project-linter")
    const editor = await box.editor({ env: { PATH: `${box.path(".venv/bin")}:${box.env.PATH}` } })
    expect(await editor.run("git commit --allow-empty -m Two")).toEqual([success("linted")])
    expect(box.exists(".git/planted")).toBe(false)
  })

  test("a cancelled commit leaves no lock", async ({ box }) => {
    box.repository()
    box.write("a.txt", "two\n")
    hook(box, ".git/hooks/pre-commit", "touch started; sleep 600")
    const editor = await box.editor()
    box.model.will(bash("git commit -am Two && git status"))
    const turn = editor.prompt()
    await eventually(() => box.exists("started"))
    await editor.cancel()
    expect(await turn).toBe("cancelled")
    expect(box.exists(".git/index.lock")).toBe(false)
  })
})

inOneSetup((test) => {
  test("a submodule and a worktree inside the project are committed to from above", async ({ box }) => {
    box.repository({ "a.txt": "one\n", ".gitignore": "trees\n" })
    LAYOUTS["a submodule"](box)
    box.sh("git commit -qm Library && git worktree add -q trees/one")
    const editor = await box.editor()
    const results = await editor.run(
      "echo two | tee library/a.txt trees/one/a.txt",
      "cd library && git commit -am Inner",
      "git -C trees/one commit -am Linked",
      "git add -A && git commit -m Outer && git status",
      "git switch -c next && git tag v1 && git merge one -m Merged",
    )
    expect(results).toEqual([
      success(),
      success("Inner"),
      success("Linked"),
      success("working tree clean"),
      success("Merge made"),
    ])
    expect(JSON.stringify(results)).not.toMatch(/sandbox|error|warning/)
    expect(asked(editor)).toEqual([])
  })

  test("a branch can be deleted, and the model is told that git's settings were left as they were", async ({ box }) => {
    box.repository()
    const editor = await box.editor()
    expect(await editor.run("git branch old && git branch -d old")).toEqual([success("git's settings read-only")])
    expect(box.sh("git branch; find .git -name '*.lock'")).toBe("* main\n")
  })

  test("a stash passes over the user's changes to guarded files, and a commit takes them", async ({ box }) => {
    box.repository({ "a.txt": "one\n", ".vscode/settings.json": "{}" })
    box.files({ "a.txt": "two\n", ".vscode/settings.json": "[]", ".claude/settings.local.json": "{}" })
    const editor = await box.editor()
    const results = await editor.run("git stash -u", "cat a.txt", "git stash pop", "git add -A && git commit -m Two")
    expect(results).toEqual([success("Saved"), success("one"), success("Dropped"), success("3 files changed")])
    expect(box.sh("git status --short; git ls-files -t")).toBe(
      "H .claude/settings.local.json\nH .vscode/settings.json\nH a.txt\n",
    )
  })

  test("a new repository can be made and committed to", async ({ box }) => {
    const editor = await box.editor()
    const results = await editor.run("git init -q; echo one > a.txt", "git add -A && git commit -m First")
    expect(results).toEqual([success(), success("First")])
    expect(asked(editor)).toEqual([])
  })

  test("a line that does more than run git cannot write .git, and one that discards work asks", async ({ box }) => {
    box.repository()
    const editor = await box.editor()
    editor.answers["session/request_permission"] = select("reject")
    expect(
      await editor.run("echo two > a.txt && git commit -am Two", "git config core.pager planted", "git reset --hard"),
    ).toEqual([failure("Run git in a call by itself"), failure("git's settings read-only"), failure("")])
    expect(asked(editor)).toEqual(["git reset --hard"])
    expect(box.sh("git log --format=%s; cat a.txt")).toBe("First\ntwo\n")
  })
})
