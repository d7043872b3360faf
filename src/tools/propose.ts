import { Effect, Schema } from "effect"
import { ALLOW, putQuestion, REJECT } from "../agent/permissions/permissions.ts"
import { configure } from "../agent/session/journal.ts"
import type { Choice } from "../services/front-end.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool } from "../services/tool-runner.ts"
import { Turn } from "../services/turn.ts"
import { text } from "./parameters.ts"

const ACCEPT_EDITS: Choice = { id: "allow_always", name: "Go ahead, and accept edits", kind: "allow_always" }
const CHOICES = [
  { ...ALLOW, name: "Go ahead, asking before edits" },
  ACCEPT_EDITS,
  { ...REJECT, name: "Keep planning" },
]

export const propose = defineTool({
  name: "propose",
  description: "In plan mode only: shows the user your plan. If they accept it, plan mode ends and you carry it out.",
  kind: "switch_mode",
  topLevel: true,
  input: Schema.Struct({ plan: text("The plan, in Markdown") }),
  title: () => "Accept this plan?",
  run: Effect.fnUntraced(function* ({ plan }, { started }) {
    const { session, prompter, policy, record } = yield* Turn
    if (policy().mode !== "plan") return yield* new ToolError({ message: "Plan mode is off. Just do the work." })
    yield* record([{ _tag: "CallOutput", id: started.id, text: plan }])
    const choice = yield* putQuestion(session, prompter, { call: started, detail: plan, choices: CHOICES })
    if (!choice?.kind.startsWith("allow")) {
      return { failed: true, text: `${plan}\n\nNot accepted. Stay in plan mode, and ask what should change.` }
    }
    yield* configure(session.journal, { mode: choice === ACCEPT_EDITS ? "acceptEdits" : "default" })
    return { text: `${plan}\n\nAccepted. Carry it out.` }
  }),
})
