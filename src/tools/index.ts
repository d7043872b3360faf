import type { Tool } from "../services/tool-runner.ts"
import { ask } from "./ask.ts"
import { bash } from "./bash.ts"
import { edit } from "./edit.ts"
import { fetch } from "./fetch.ts"
import { glob } from "./glob.ts"
import { grep } from "./grep.ts"
import { job } from "./job.ts"
import { plan } from "./plan.ts"
import { propose } from "./propose.ts"
import { read } from "./read.ts"
import { task } from "./task.ts"
import { write } from "./write.ts"

/** By name, in the order in which the model is shown them. */
export const builtInTools = {
  read,
  edit,
  write,
  grep,
  glob,
  bash,
  job,
  fetch,
  plan,
  propose,
  ask,
  task,
} satisfies Record<string, Tool>

export type BuiltInToolName = keyof typeof builtInTools

export { mcpTools } from "./mcp/server-tools.ts"
