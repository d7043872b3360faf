import { Effect, Schema } from "effect"
import { withStatus } from "../domain/text.ts"
import { onRealClock } from "../services/real-clock.ts"
import { Jobs } from "../services/session/jobs.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool } from "../services/tool-runner.ts"
import { describeExit } from "./bash.ts"
import { flag } from "./parameters.ts"

/** Long enough for a job that was just started to say something, and to keep the model from spinning. */
const WAIT_MS = 250

export const job = defineTool({
  name: "job",
  description: "Gives what a background command has printed since you last asked, and whether it still runs.",
  kind: "execute",
  input: Schema.Struct({ id: Schema.Union([Schema.String, Schema.Int]), kill: flag("Stop it") }),
  title: ({ id, kill }) => `${kill ? "Stop" : "Check"} job ${id}`,
  run: Effect.fnUntraced(function* ({ id, kill }) {
    const jobs = yield* Jobs
    const found = jobs.get(String(id))
    if (!found)
      return yield* new ToolError({ message: `There is no job ${id}. Jobs end when their session is closed.` })
    if (kill) yield* found.kill
    const status = yield* found.exit.pipe(
      Effect.map(describeExit),
      Effect.orElseSucceed(() => "Stopped."),
      Effect.timeoutOrElse({ duration: WAIT_MS, orElse: () => Effect.succeed(kill ? "Stopped." : "Still running.") }),
      onRealClock,
    )
    return { text: withStatus(yield* found.collect, status) }
  }),
})
