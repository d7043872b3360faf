import { Schema } from "effect"
import { runSubagent } from "../agent/subagents/run.ts"
import { oneLine } from "../domain/text.ts"
import { defineTool } from "../services/tool-runner.ts"
import { text } from "./parameters.ts"

export const task = defineTool({
  name: "task",
  description:
    "Gives a job to a subagent with the same tools, and returns only its answer. Good for broad searches. Several in one reply run at once, so keep them off each other's files.",
  kind: "other",
  readOnly: true,
  topLevel: true,
  input: Schema.Struct({
    description: text("A few words for the user"),
    prompt: text("The whole brief: it sees nothing else"),
    agent: Schema.optionalKey(text("A named agent, with its own tools. explore only reads")),
  }),
  title: ({ description, agent }) => (agent ? `${description} (${oneLine(agent, 100)})` : description),
  run: ({ prompt, agent = "" }, { started }) => runSubagent(started.id, agent, prompt),
})
