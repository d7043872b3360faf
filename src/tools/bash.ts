import { Effect, Option, Schema } from "effect"
import { lineNeeds } from "../agent/permissions/line-needs.ts"
import { BASH_DEFAULT_TIMEOUT_MS, BASH_MAX_TIMEOUT_MS, MAX_COMMAND_CHARS } from "../domain/limits.ts"
import type { ExitStatus } from "../domain/session/events.ts"
import { describeExit, withStatus } from "../domain/text.ts"
import { onRealClock } from "../services/real-clock.ts"
import { Jobs } from "../services/session/jobs.ts"
import { type RunningCommand, Shell } from "../services/session/shell.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool, type Outcome, type ToolEffect } from "../services/tool-runner.ts"
import { record } from "../services/turn/conversation.ts"
import { amount, flag, text } from "./parameters.ts"

const LIVE_EVERY_MS = 100
/** Each update that has something to show waits this much longer, so a long flood costs little. */
const LIVE_SLOWDOWN_MS = 20

const foreground = Effect.fnUntraced(function* (id: string, running: RunningCommand, timeoutMs: number) {
  const show = Effect.flatMap(running.latest, (latest) =>
    latest ? Effect.as(record({ _tag: "CallOutput", id, text: latest }), true) : Effect.succeed(false),
  )
  let updates = 0
  const showLive = Effect.gen(function* () {
    while (true) if (yield* Effect.delay(show, LIVE_EVERY_MS + updates * LIVE_SLOWDOWN_MS)) updates++
  })
  const exit = yield* Effect.raceAllFirst([
    Effect.asSome(running.exit),
    Effect.as(Effect.sleep(timeoutMs), Option.none<ExitStatus>()),
    Effect.andThen(onRealClock(showLive), Effect.never),
  ]).pipe(Effect.onError(() => Effect.andThen(running.kill, Effect.ignore(show))))
  if (Option.isNone(exit)) yield* running.kill
  // A terminal that has shown part of the output needs the rest of it.
  if (updates > 0) yield* show
  const output = yield* running.collect
  if (Option.isNone(exit)) {
    return {
      failed: true,
      text: withStatus(output, `Timed out after ${timeoutMs} ms and was killed. Raise timeout_ms, or use background.`),
      shown: withStatus(output, `Timed out after ${timeoutMs} ms and was killed.`),
    }
  }
  const failed = exit.value.code !== 0
  return {
    failed,
    exit: exit.value,
    text: failed ? withStatus(output, describeExit(exit.value)) : output || "(no output)",
  }
})

const background = Effect.fnUntraced(function* (line: string, running: RunningCommand, isSandboxed: boolean) {
  const id = yield* Effect.onError((yield* Jobs).add(line, running, isSandboxed), () => running.kill)
  return {
    text: `Started job ${id}. Call job with id "${id}" to read it, wait for it or type into it.`,
    shown: `Started job ${id}.`,
  }
})

export const bash = defineTool({
  name: "bash",
  description:
    "Runs a command line in a new bash in the working folder, with no stdin and no terminal. Nothing carries over between calls. Long output is cut. Set background for servers, watchers and REPLs.",
  kind: "execute",
  input: Schema.Struct({
    command: Schema.String.check(Schema.isMaxLength(MAX_COMMAND_CHARS)),
    timeout_ms: amount(`By default ${BASH_DEFAULT_TIMEOUT_MS}, at most ${BASH_MAX_TIMEOUT_MS}`),
    background: flag("Return at once with a job id"),
    unsandboxed: flag("Ask to run outside the sandbox, if it refused"),
    reason: Schema.optionalKey(text("Why, for unsandboxed")),
  }),
  title: ({ command }) => command,
  needs: (input, place) => lineNeeds(input, place.cwd),
  preview: Effect.fnUntraced(function* ({ command }) {
    if (command.trim() === "") return yield* new ToolError({ message: "The command is empty." })
    if (command.includes("\0")) return yield* new ToolError({ message: "A command cannot hold a NUL character." })
    return undefined
  }),
  run: (input, { started, maxChars, needs }): ToolEffect<Outcome> =>
    Effect.uninterruptibleMask((restore) =>
      Effect.gen(function* () {
        const place = needs.find((need) => need._tag === "Place")
        if (place) yield* record({ _tag: "CallPlaced", id: started.id, sandboxed: place.where === "sandbox" })
        const { command: line, background: takesInput = false } = input
        const running = yield* restore((yield* Shell).start({ line, id: started.id, maxChars, place, takesInput }))
        if (input.background) return yield* background(line, running, place?.where === "sandbox")
        const timeoutMs = Math.min(input.timeout_ms || BASH_DEFAULT_TIMEOUT_MS, BASH_MAX_TIMEOUT_MS)
        return yield* Effect.onInterrupt(restore(foreground(started.id, running, timeoutMs)), () => running.kill)
      }),
    ),
})
