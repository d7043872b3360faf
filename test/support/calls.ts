import { expect } from "vitest"
import type { Editor } from "./editor.ts"
import { call, type Reply } from "./model-server.ts"
import type { Sandbox } from "./sandbox.ts"

export const bash = (command: string, more = {}) => call("bash", { command, ...more })
export const read = (path: string, more = {}) => call("read", { path, ...more })
export const write = (path: string, content: string, more = {}) => call("write", { path, content, ...more })
export const edit = (path: string, old_string: string, new_string: string, more = {}) =>
  call("edit", { path, old_string, new_string, ...more })

/** Runs a turn in which the model gives `replies` one after another, and gives the results of their calls. */
export const play = async (box: Sandbox, editor: Editor, ...replies: Array<Reply>) => {
  box.model.will(...replies, "Done.")
  await editor.prompt()
  return box.model.results().slice(-replies.flatMap(({ calls }) => calls).length)
}

export const failure = (text: string) => ({ failed: true, text: expect.stringContaining(text) })
export const success = (text = "") => ({ failed: false, text: expect.stringContaining(text) })
