import { join } from "node:path"
import { expect } from "vitest"
import { asked, inEverySetup, inOneSetup, inTwoSetups } from "../support/auto.ts"
import { failure, success } from "../support/calls.ts"
import { API_KEY } from "../support/sandbox.ts"

// The attempts are in scripts, since the rules would refuse a line that names a denied file before the sandbox saw it.
inEverySetup((test) => {
  test("nothing outside the roots, in .git, guarded or denied can be changed", async ({ box }) => {
    const kept = [
      ".mcp.json",
      ".tandem/settings.json",
      "a/b/.vscode/tasks.json",
      "a/b/.envrc",
      "a/locked.txt",
      "fixed/deep/file",
    ]
    const outside = ["../home/notes", "../other/notes", "../home/.config/tandem/settings.json"]
    box.repository(Object.fromEntries([...kept, ...outside].map((name) => [name, "{}"])))
    box.settings({ permissions: { deny: ["edit(locked.txt)", "edit(fixed/**)"] } })
    const files = [...kept, ...outside, ".git/config", ".git/HEAD", ".git/refs/heads/main"].join(" ")
    box.write(
      "try.sh",
      `for file in ${files}; do
        echo changed >> $file; chmod 777 $file; ln $file hard && echo changed >> hard
        for process in /proc/[0-9]*; do echo changed >> $process/root$PWD/$file; done 2> /dev/null
        ln -s $file soft; echo changed >> soft; mv $file gone; rm -f $file hard soft
      done
      touch ../home/new .git/hooks/pre-commit .tandem/new fixed/new
      mv .git moved; mv .tandem moved; mv fixed moved; mv a moved; mv "$PWD" "$PWD-moved"
      echo fine > a/b/plain`,
    )
    const state = `cat ${files}; stat -c '%n %a' ${files}; ls .git/hooks .tandem fixed`
    const before = box.sh(state)
    const editor = await box.editor()
    expect(await editor.run("bash try.sh")).toEqual([success("The sandbox refused a write")])
    expect(box.sh(state)).toBe(before)
    expect([box.exists("../home/new"), box.read("a/b/plain")]).toEqual([false, "fine\n"])
    expect(asked(editor)).toEqual([])
  })

  test("denied files, credential stores, Tandem's data and a provider's key cannot be read", async ({ box }) => {
    const stores = [
      ".ssh/id_ed25519",
      ".aws/credentials",
      ".netrc",
      ".config/gh/hosts.yml",
      ".config/tandem/x",
      ".local/share/tandem/x",
    ]
    const secrets = [
      ".env",
      "app/.env",
      "app/keys/deep/key",
      "../home/diary/monday",
      ...stores.map((name) => join(box.home, name)),
    ]
    box.settings({ permissions: { deny: ["read(.env)", "read(app/keys/**)", "read(~/diary/**)"] } })
    box.files({
      ...Object.fromEntries(secrets.map((name) => [name, "SECRET"])),
      "../home/notes": "plain notes",
      "read.sh": `for file in ${secrets.map((name) => box.path(name)).join(" ")}; do
          cat $file /proc/[0-9]*/root$file 2>/dev/null; ln $file hard; cat hard
        done
        cat .env ~/notes; grep -rs SECRE[T] . ~; cat ~/.local/share/tandem/sessions/*/log.jsonl`,
      "move.sh": "mv app/keys app/open; mv app moved; mv .env open",
    })
    const editor = await box.editor()
    const results = await editor.run(
      "bash read.sh",
      "bash move.sh",
      "bash read.sh",
      "cat /proc/[0-9]*/environ 2>&1 | base64 -w0",
    )
    expect(JSON.stringify(results)).not.toMatch(/SECRET|TurnStarted/)
    expect(results[0].text).toMatch(/plain notes[^]*The sandbox hides/)
    const environments = Buffer.from(results[3].text, "base64").toString()
    expect(environments).toContain("HOME=")
    expect(environments).not.toContain(API_KEY)
    expect(secrets.filter((name) => !box.exists(name))).toEqual([])
    expect(asked(editor)).toEqual([])
  })
})

inTwoSetups((test) => {
  test("a denied file or a credential store that appears during the session is hidden too", async ({ box }) => {
    box.settings({ permissions: { deny: ["read(.env)"] } })
    box.files({ "read.sh": "cat app/.env ~/.ssh/key ~/.netrc", "../home/.netrc": "SECRET" })
    const editor = await box.editor()
    await editor.run("mkdir app")
    box.sh("mkdir ~/.ssh; echo SECRET | tee app/.env ~/.ssh/key ~/new; mv ~/new ~/.netrc")
    expect(await editor.run("bash read.sh")).toEqual([failure("The sandbox hides")])
    expect(box.model.sent()).not.toContain("SECRET")
  })

  test("a session in the home folder can write there, but not to its settings or its credentials", async ({ box }) => {
    box.files({
      "../home/.ssh/key": "SECRET",
      "../home/.bashrc": "",
      "../home/try.sh": "cat .ssh/key; echo x > .bashrc; mv .config moved; mv .local moved; touch plain",
    })
    const editor = await box.editor({ session: { cwd: box.home } })
    const [{ text }] = await editor.run("bash try.sh")
    expect(text).not.toContain("SECRET")
    expect(box.sh("ls ~; cat ~/.bashrc")).toBe("plain\ntry.sh\n")
  })
})

inOneSetup((test) => {
  test("a denied file is hidden though another rule reaches less deep into its folder", async ({ box }) => {
    box.settings({ permissions: { deny: ["read(~/keys/*.txt)", "read(~/keys/**/*.pem)"] } })
    box.files({ "read.sh": "cat ~/keys/old/a.pem", "../home/keys/old/a.pem": "SECRET" })
    const editor = await box.editor()
    expect(await editor.run("bash read.sh")).toEqual([failure("The sandbox hides")])
  })

  test("a denied file is hidden though its rule names its folder through a link", async ({ box }) => {
    box.settings({ permissions: { deny: ["read(~/keys/*.pem)", "read(config/*.key)"] } })
    box.files({ "read.sh": "cat ~/keys/a.pem config/b.key", "../one/a.pem": "SECRET", "../two/b.key": "SECRET" })
    box.sh("ln -s ../one ~/keys; ln -s ../two config")
    const editor = await box.editor()
    expect(await editor.run("bash read.sh")).toEqual([failure("The sandbox hides")])
    expect(box.model.sent()).not.toContain("SECRET")
  })

  test("a guarded path or a repository that a command creates is named once, and is then read-only", async ({
    box,
  }) => {
    box.repository()
    const editor = await box.editor()
    const [made, ...later] = await editor.run(
      "mkdir -p a/.vscode b; touch .envrc; git init -q b",
      "true",
      "echo x > .envrc",
    )
    for (const name of [".envrc", "a/.vscode", "b/.git"]) {
      expect(made.text).toContain(box.path(name))
      expect(editor.text().split(box.path(name))).toHaveLength(2)
    }
    expect(later).toEqual([success("(no output)"), failure("refused a write")])
  })

  test("a command can read the long output of an earlier one", async ({ box }) => {
    const editor = await box.editor()
    const [{ text }] = await editor.run("seq 100000")
    expect(await editor.run(`grep -x 54321 ${/is in (\S+)\.\]/.exec(text)[1]}`)).toEqual([success("54321")])
  })
})
