/** Reads, waits for, types into, stops and lists background commands. A wait ends as soon as its job does. */
import { Effect, Fiber, Option, Schema } from "effect"
import { isToldOf } from "../agent/context/job-news.ts"
import { inputNeeds } from "../agent/permissions/input-needs.ts"
import { jobLines } from "../agent/session/job-list.ts"
import { BASH_MAX_TIMEOUT_MS, JOB_UNTIL_MS, MAX_COMMAND_CHARS } from "../domain/limits.ts"
import { withStatus } from "../domain/text.ts"
import { onRealClock } from "../services/real-clock.ts"
import { type JobProcess, Jobs } from "../services/session/jobs.ts"
import { Journal } from "../services/session/journal.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool } from "../services/tool-runner.ts"
import { Conversation } from "../services/turn/conversation.ts"
import { amount, plainFlag, text } from "./parameters.ts"

/** Long enough for a job that was just started to say something, and to keep the model from spinning. */
const LOOK_MS = 250
/** How long a job gets to begin answering its input. */
const ANSWER_MS = 2000
/** Output is taken for complete after a silence of this long, or at the latest after `SETTLE_MS`. */
const QUIET_MS = 100
const SETTLE_MS = 500

const END_OF_INPUT = "\u0004"
/** A line editor would act on these, and then run other text than was judged. */
// oxlint-disable-next-line no-control-regex
const KEYS = /[\x00-\x08\x0b-\x1f\x7f]/

const Input = Schema.Struct({
  id: Schema.optionalKey(Schema.Union([Schema.String, Schema.Int])),
  wait_ms: amount("Wait this long at most for its end"),
  until: Schema.optionalKey(text("Wait until it prints this text")),
  input: Schema.optionalKey(
    text("For its stdin. End a line with \\n; \\u0004 closes it").check(Schema.isMaxLength(MAX_COMMAND_CHARS)),
  ),
  kill: plainFlag,
})

const refuse = (message: string): ToolError => new ToolError({ message })

const jobList = Jobs.useSync(({ all }) => jobLines(all(), JSON.stringify).join("\n") || "There are no jobs.")

const find = Effect.fnUntraced(function* (id: string | number) {
  return (yield* Jobs).get(String(id)) ?? (yield* refuse(`There is no job ${id}.\n${yield* jobList}`))
})

/** The input as it will be sent, and the job that takes it. */
const checkInput = Effect.fnUntraced(function* ({ id = "", input = "", kill }: typeof Input.Type) {
  if ((yield* Journal).state().options.mode === "plan")
    return yield* refuse("Not allowed: plan mode allows no input to a job. Propose your plan first.")
  if (id === "") return yield* refuse(`Give the id of the job that the input is for.\n${yield* jobList}`)
  if (kill) return yield* refuse("Give input or kill, not both.")
  const { process, end } = yield* find(id)
  if (end || !process) return yield* refuse(`Job ${id} has ended, and takes no input. ${end?.status}`)
  const { type } = process
  if (!type) return yield* refuse(`Job ${id} runs in the editor's terminal, which takes no input from you.`)
  if (!process.isInputOpen()) return yield* refuse(`The input of job ${id} is closed.`)
  const isLast = input.endsWith(END_OF_INPUT)
  const typed = (isLast ? input.slice(0, -1) : input).replace(/\r\n?/g, "\n")
  if (KEYS.test(typed))
    return yield* refuse("A job has no terminal, so control keys cannot be sent. To stop it, use kill.")
  return { process, typed, send: type(typed, isLast) }
})

const settle = Effect.fnUntraced(function* ({ printed }: JobProcess) {
  while (Option.isSome(yield* Effect.timeoutOption(printed("", "new"), QUIET_MS)));
}, Effect.timeoutOption(SETTLE_MS))

/** Sends the input, if any, and waits as asked. Gives a remark if what was waited for did not come. */
const sendAndWait = Effect.fnUntraced(function* (process: JobProcess, request: typeof Input.Type) {
  const { until, input, wait_ms: asked } = request
  const brief = input ? ANSWER_MS : LOOK_MS
  const waitMs = Math.min(asked || (until ? JOB_UNTIL_MS : brief), BASH_MAX_TIMEOUT_MS)
  // A prompt from before the input is no answer to it.
  const awaited = until || (input && !asked) ? process.printed(until ?? "", input ? "new" : "unread") : Effect.never
  const watching = yield* Effect.forkChild(awaited, { startImmediately: true })
  if (input) yield* (yield* checkInput(request)).send
  const came = yield* Effect.raceFirst(
    Effect.asSome(process.ended),
    Effect.tap(Effect.timeoutOption(Fiber.join(watching), waitMs), (found) =>
      Option.isSome(found) ? settle(process) : Effect.void,
    ),
  ).pipe(onRealClock, Effect.ensuring(Fiber.interrupt(watching)))
  if (Option.isSome(came)) return ""
  if (input && !/[\r\n]$/.test(input) && !input.endsWith(END_OF_INPUT)) return " The input had no final newline."
  return until ? ` The text did not come in ${waitMs} ms. Some programs buffer what they print to a pipe.` : ""
})

export const job = defineTool({
  name: "job",
  description: "Gives a background command's new output, and whether it still runs. With no id, lists them.",
  kind: "execute",
  input: Input,
  title: ({ id = "", input, until, wait_ms, kill }) => {
    if (id === "") return "List jobs"
    if (input) return `Type into job ${id}: ${input.trimEnd().replace(END_OF_INPUT, "^D")}`
    if (kill) return `Stop job ${id}`
    return `${until || wait_ms ? "Wait for" : "Check"} job ${id}`
  },
  needs: Effect.fnUntraced(function* (request, { cwd }) {
    if (!request.input) return []
    const { process, typed } = yield* checkInput(request)
    return yield* inputNeeds(process, typed, cwd)
  }),
  run: Effect.fnUntraced(function* (request) {
    const { id = "", kill, until } = request
    if (id === "" && (kill || until)) return yield* refuse(`Give the id of the job.\n${yield* jobList}`)
    if (id === "") return { text: yield* jobList }
    const { process } = yield* find(id)
    if (process && kill) yield* process.stop("Killed by the job tool.")
    const remark = process && !kill ? yield* sendAndWait(process, request) : ""
    // Its end is looked at first, so that none is reported without the last of the output.
    const now = yield* find(id)
    const conversation = yield* Conversation
    const output = process ? yield* process.collect : (now.end?.tail ?? "")
    if (now.end && isToldOf(conversation, now))
      yield* conversation.record([{ _tag: "JobKnown", id: now.id, hasEnded: true }])
    return { text: withStatus(output, now.end?.status ?? `Still running.${remark}`) }
  }),
})
