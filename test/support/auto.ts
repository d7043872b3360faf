/** Tests of `auto` mode. Bubblewrap is set up differently for root and for others, and in /tmp, so each runs in several setups. */
import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { homedir } from "node:os"
import { dirname, join, resolve } from "node:path"
import { test as base, describe, expect } from "vitest"
import { bash, play } from "./calls.ts"
import type { Editor } from "./editor.ts"
import { ModelServer } from "./model-server.ts"
import { has, succeeds, TRY_BUBBLEWRAP } from "./requirements.ts"
import { COMMAND, type EditorOptions, type Env, Sandbox } from "./sandbox.ts"

const IS_ROOT = process.getuid() === 0
const NOBODY = 65_534
const AS_NOBODY = ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"]
const OUTSIDE_TMP = IS_ROOT ? "/var/cache" : homedir()

interface Setup {
  name: string
  parent: string
  /** What of the test's is given to an unprivileged user. With `all`, the agent runs as that user too. */
  nobodyOwns?: "project" | "all"
}

const SETUPS: Array<Setup> = IS_ROOT
  ? [
      { name: "as root, in /tmp", parent: "/tmp" },
      { name: "as an ordinary user, outside /tmp", parent: OUTSIDE_TMP, nobodyOwns: "all" },
      { name: "as root, in another user's project outside /tmp", parent: OUTSIDE_TMP, nobodyOwns: "project" },
      { name: "as an ordinary user, in /tmp", parent: "/tmp", nobodyOwns: "all" },
    ]
  : [
      { name: "in /tmp", parent: "/tmp" },
      { name: "outside /tmp", parent: OUTSIDE_TMP },
    ]

const GIT_SETTINGS = `[user]
name = Developer
email = developer@example.com
[init]
defaultBranch = main
[safe]
directory = *
[protocol "file"]
allow = always
`

export class AutoBox extends Sandbox {
  readonly #setup: Setup
  readonly #names = join(this.root, "test-names.cjs")
  #command = COMMAND

  constructor(model: ModelServer, setup: Setup) {
    super(model, setup.parent)
    this.#setup = setup
    fs.chmodSync(this.root, 0o755)
    fs.copyFileSync(resolve("test/fixtures/test-names.cjs"), this.#names)
    this.write(join(this.home, ".gitconfig"), GIT_SETTINGS)
    this.settings({})
    if (setup.nobodyOwns !== "all") return
    // The checkout may be in root's home.
    this.#command = join(this.root, "dist/tandem.cjs")
    for (const name of ["tandem.cjs", "command", "web"])
      fs.cpSync(join(dirname(COMMAND), name), join(this.root, "dist", name), { recursive: true })
  }

  /** Sessions start in `auto`. */
  override settings({ permissions = {}, ...rest }: Record<string, unknown>) {
    super.settings({ ...rest, permissions: { defaultMode: "auto", ...permissions } })
  }

  /** Hands over what the test has written, and gives the words that start a program as the agent's user. */
  #asUser() {
    const { nobodyOwns } = this.#setup
    if (nobodyOwns) execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, nobodyOwns === "all" ? this.root : this.cwd])
    return nobodyOwns === "all" ? AS_NOBODY : []
  }

  override spawn(command: string, args: Array<string>, env?: Env, keepsOutput?: boolean) {
    const given = args.flatMap((word) => (word === COMMAND ? ["--require", this.#names, this.#command] : [word]))
    const [program, ...rest] = [...this.#asUser(), command, ...given]
    return super.spawn(program, rest, env, keepsOutput)
  }

  /** Runs a line outside the sandbox, as the user would in a terminal, and gives what it printed. */
  sh(line: string) {
    const [program, ...args] = [...this.#asUser(), "bash", "-ec", line]
    return execFileSync(program, args, { cwd: this.cwd, env: this.env, encoding: "utf8", stdio: "pipe" })
  }

  files(files: Record<string, string>) {
    for (const [name, content] of Object.entries(files)) this.write(name, content)
  }

  /** Makes the project a repository, with these files in its one commit. */
  repository(files: Record<string, string> = { "a.txt": "one\n" }) {
    this.files(files)
    this.sh("git init -q && git add -A && git commit -qm First")
  }

  /** An editor whose `run` has the model run each line in a call of its own, and gives the results. */
  override async editor(options?: EditorOptions) {
    return this.driving(await super.editor(options))
  }

  driving<E extends Editor>(editor: E) {
    return Object.assign(editor, {
      run: (...lines: Array<string>) => play(this, editor, ...lines.map((line) => bash(line))),
    })
  }
}

const testIn = (setup: Setup) =>
  base.extend<{ box: AutoBox }>({
    // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
    box: async ({}, use) => {
      const box = new AutoBox(await ModelServer.start(), setup)
      await use(box)
      await box.dispose()
      expect(box.model.refusals).toEqual([])
      expect(box.editors.flatMap((editor) => editor.faults)).toEqual([])
    },
  })

const hasBubblewrap = has("a bubblewrap that works", succeeds(...TRY_BUBBLEWRAP))
const hasTools = hasBubblewrap && has("git and curl", succeeds("git", "--version") && succeeds("curl", "--version"))
const hasNobody =
  hasTools &&
  IS_ROOT &&
  has(
    "an unprivileged user who can run Node and bubblewrap",
    succeeds(...AS_NOBODY, ...TRY_BUBBLEWRAP.slice(0, -1), process.execPath, "--version"),
  )

type Tests = (test: ReturnType<typeof testIn>) => void

const inSetups = (setups: Array<Setup>) => (define: Tests) => {
  for (const setup of process.env.TANDEM_TEST_EVERY_SETUP ? SETUPS : setups)
    describe.skipIf(!hasTools || (setup.nobodyOwns === "all" && !hasNobody))(setup.name, () => define(testIn(setup)))
}

export const inEverySetup = inSetups(SETUPS)
/** For what does not depend on where the project is, or on who owns it. */
export const inTwoSetups = inSetups(SETUPS.slice(0, 2))
/** For what does not depend on the user either. */
export const inOneSetup = inSetups(SETUPS.slice(1, 2))

/** The titles of the questions that an editor was asked. */
export const asked = (editor: Editor) => editor.questions().map(({ toolCall }) => toolCall.title)

/** Shell text that waits for a file. */
export const waitFor = (name: string) => `until [ -e ${name} ]; do sleep 0.02; done`
