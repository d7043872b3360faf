import { Effect, Schema } from "effect"
import { PlanEntry } from "../domain/session/events.ts"
import { defineTool } from "../services/tool-runner.ts"
import { record } from "../services/turn/conversation.ts"

export const plan = defineTool({
  name: "plan",
  description:
    "Shows the user your to-do list, for work of three or more steps. Send all of it whenever a step starts or ends.",
  kind: "think",
  readOnly: true,
  topLevel: true,
  input: Schema.Struct({
    entries: Schema.Array(
      Schema.Struct({ ...PlanEntry.fields, priority: Schema.optionalKey(PlanEntry.fields.priority) }),
    ),
  }),
  title: () => "Update the plan",
  run: Effect.fnUntraced(function* ({ entries }) {
    yield* record({ _tag: "Planned", entries: entries.map((entry) => ({ priority: "medium", ...entry })) })
    return { text: `${entries.filter(({ status }) => status === "completed").length} of ${entries.length} done.` }
  }),
})
