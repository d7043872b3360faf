/** Session logs put in place by hand. */
import * as fs from "node:fs"
import type { Sandbox } from "./sandbox.ts"

/** Written by the first release. It must open for as long as format 1 is read, so it is never regenerated. */
export const SAMPLE_LOG = fs.readFileSync("test/fixtures/format-1.jsonl")

let planted = 0

/** Stores a log under a new id. An id ends in a mark of its folder, which `like` lends from another session's id. */
export const plantLog = (box: Sandbox, content: string | Uint8Array, like = "00000000") => {
  const sessionId = (++planted).toString(16).padStart(16, "0") + like.slice(-8)
  box.write(box.logOf(sessionId), content)
  return sessionId
}

export const logText = (...events: Array<object>) => events.map((event) => `${JSON.stringify(event)}\n`).join("")
