import { Effect, Schema } from "effect"
import { ALLOW, putQuestion, REJECT } from "../agent/permissions/questions.ts"
import { configure } from "../agent/session/configure.ts"
import type { Mode } from "../domain/session/options.ts"
import type { Choice } from "../services/front-end.ts"
import { FrontEnds } from "../services/session/front-ends.ts"
import { Permissions } from "../services/session/permissions.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool } from "../services/tool-runner.ts"
import { record } from "../services/turn/conversation.ts"
import { TurnConfig } from "../services/turn/turn-config.ts"

const ACCEPT_EDITS: Choice = { id: "allow_always", name: "Go ahead, and accept edits", kind: "allow_always" }
const AUTO: Choice = { id: "allow_auto", name: "Go ahead in auto mode", kind: "allow_always", isExtra: true }
const MODES = new Map<string, Mode>([
  [ACCEPT_EDITS.id, "acceptEdits"],
  [AUTO.id, "auto"],
])
const CHOICES = [
  { ...ALLOW, name: "Go ahead, asking before edits" },
  ACCEPT_EDITS,
  { ...REJECT, name: "Keep planning" },
  AUTO,
]

export const propose = defineTool({
  name: "propose",
  description:
    "In plan mode only: shows the user your Markdown plan. If they accept it, plan mode ends and you carry it out.",
  kind: "switch_mode",
  topLevel: true,
  input: Schema.Struct({ plan: Schema.String }),
  title: () => "Accept this plan?",
  run: Effect.fnUntraced(function* ({ plan }, { started }) {
    const frontEnds = yield* FrontEnds
    const { prompter } = yield* TurnConfig
    const { mode } = yield* (yield* Permissions).policy
    if (mode !== "plan") return yield* new ToolError({ message: "Plan mode is off. Just do the work." })
    yield* record({ _tag: "CallOutput", id: started.id, text: plan })
    const choice = yield* putQuestion(frontEnds, prompter, {
      call: started,
      detail: plan,
      choices: CHOICES,
      takesReason: true,
    })
    if (!choice?.kind.startsWith("allow")) {
      const next = choice?.reason ? `. The user said: ${choice.reason}` : ", and ask what should change."
      const shown = `${plan}\n\nNot accepted${choice?.reason ? `: ${choice.reason}` : "."}`
      return { failed: true, text: `${plan}\n\nNot accepted. Stay in plan mode${next}`, shown }
    }
    yield* configure({ mode: MODES.get(choice.id) ?? "default" })
    return { text: `${plan}\n\nAccepted. Carry it out.`, shown: `${plan}\n\nAccepted.` }
  }),
})
