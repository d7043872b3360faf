import { Effect, Schema } from "effect"
import { FrontEnds } from "../services/session/front-ends.ts"
import { defineTool } from "../services/tool-runner.ts"
import { TurnConfig } from "../services/turn/turn-config.ts"

const IN_WORDS =
  "The form got no answer, or cannot be shown here. Ask the question in your reply instead, and end your turn."

export const ask = defineTool({
  name: "ask",
  description:
    "Asks the user one question and waits. Use it only for a choice that is theirs and that blocks the work.",
  kind: "other",
  readOnly: true,
  topLevel: true,
  input: Schema.Struct({ question: Schema.String, options: Schema.optionalKey(Schema.Array(Schema.String)) }),
  title: ({ question }) => question,
  run: Effect.fnUntraced(function* ({ question, options = [] }, { started }) {
    const frontEnds = yield* FrontEnds
    const { prompter } = yield* TurnConfig
    const form = { callId: started.id, question, options: [...new Set(options)], takesOther: true }
    const answer = yield* frontEnds.oneAtATime(
      frontEnds.poll(prompter, { kind: "form", title: question }, ({ fill }) => fill?.(form)),
    )
    if (answer === undefined) return { text: IN_WORDS, shown: "Not answered." }
    if (answer === "") return { text: "The user declined to answer.", shown: "Skipped." }
    return { text: `The user answered: ${answer}`, shown: answer }
  }),
})
