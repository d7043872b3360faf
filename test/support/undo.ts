import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import type { Editor } from "./editor.ts"
import type { Step } from "./model-server.ts"
import type { Sandbox } from "./sandbox.ts"

export const turn = (box: Sandbox, editor: Editor, prompt: string, ...steps: Array<Step>) => {
  box.model.will(...steps, "Done.")
  return editor.prompt(prompt)
}

/** What a command says. */
export const say = async (editor: Editor, command: string) => {
  const before = editor.text().length
  await editor.prompt(command)
  return editor.text().slice(before)
}

/** Runs a script as the user, in the project. */
export const userRuns = (box: Sandbox, script: string, cwd = box.cwd) => {
  const identity = {
    GIT_AUTHOR_NAME: "a",
    GIT_AUTHOR_EMAIL: "a@b.test",
    GIT_COMMITTER_NAME: "a",
    GIT_COMMITTER_EMAIL: "a@b.test",
  }
  return execFileSync("bash", ["-ec", script], {
    cwd,
    env: { ...box.env, ...identity },
    encoding: "utf8",
    stdio: "pipe",
  })
}

export const COMMIT = "git init -q; git add -A; git commit -qm one --allow-empty"

/** Every path under a folder but git's own, with its mode and its bytes or target. Names and bytes are read as Latin-1. */
export const tree = (folder: string, below = ""): Record<string, [mode: number, content: string]> => {
  const at = (name: string) => Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, "latin1")])
  const entries = {}
  for (const own of fs.readdirSync(at(below), "latin1").filter((name) => name !== ".git")) {
    const name = below + own
    const stats = fs.lstatSync(at(name))
    const read = stats.isSymbolicLink() ? fs.readlinkSync : fs.readFileSync
    entries[name] = [stats.mode, stats.isSymbolicLink() || stats.isFile() ? read(at(name), "latin1") : ""]
    if (stats.isDirectory()) Object.assign(entries, tree(folder, `${name}/`))
  }
  return entries
}

export const contentsBelow = (folder: string) => Object.values(tree(folder)).map(([, content]) => content)

/** The folders that an answer of /undo names. */
export const asideIn = (said: string) => [...said.matchAll(/set aside in `([^`]+)`/g)].map(([, folder]) => folder)
