/** A session's jobs. Their starts and ends are in the log, so one that a restart has killed is known to be lost. */
import { Deferred, Effect, Fiber, Layer } from "effect"
import { JOB_NEWS_CHARS, MAX_COMMAND_CHARS } from "../../domain/limits.ts"
import type { ExitStatus, SessionEvent } from "../../domain/session/events.ts"
import { describeExit, oneLine, tail } from "../../domain/text.ts"
import { Redactor } from "../../services/redactor.ts"
import { type Job, type JobEnd, type JobProcess, Jobs } from "../../services/session/jobs.ts"
import { Journal } from "../../services/session/journal.ts"
import { Conversation } from "../../services/turn/conversation.ts"

const TITLE_CHARS = 200

const LOST: JobEnd = {
  status: "Lost: Tandem restarted or closed the session that ran it, which kills a job. Its outcome is unknown.",
  tail: "",
}

/** Bash and the sandbox give a child's death by one of these as an exit code. */
const SIGNAL_OF_CODE = new Map([
  [129, "SIGHUP"],
  [130, "SIGINT"],
  [134, "SIGABRT"],
  [137, "SIGKILL"],
  [139, "SIGSEGV"],
  [141, "SIGPIPE"],
  [143, "SIGTERM"],
])

const describeEnd = (exit: ExitStatus): string => {
  const signal = SIGNAL_OF_CODE.get(exit.code ?? 0)
  return signal ? `Exit code ${exit.code}, as when killed by ${signal}.` : describeExit(exit)
}

const lastOf = (output: string): string =>
  output.length > JOB_NEWS_CHARS ? `[Call job for what came before.]\n${tail(output, JOB_NEWS_CHARS)}` : output

const make = Effect.gen(function* () {
  const journal = yield* Journal
  const { redact } = yield* Redactor
  const scope = yield* Effect.scope
  const jobs = new Map<string, Job>()
  /** The ids that this process has given out. */
  const own = new Set<string>()
  let position = 0

  const change = (id: string, changes: Partial<Job>): void => {
    const job = jobs.get(id)
    if (job) jobs.set(id, { ...job, ...changes })
  }
  const take = (event: SessionEvent): void => {
    if (event._tag === "JobStarted") {
      const { id, title, parentCall } = event
      jobs.set(id, {
        id,
        title,
        parentCall,
        end: own.has(id) ? undefined : LOST,
        isReported: false,
        process: undefined,
      })
    } else if (event._tag === "JobEnded") change(event.id, { end: event })
    else if (event._tag === "JobKnown" && event.hasEnded) change(event.id, { isReported: true })
  }
  const current = (): ReadonlyMap<string, Job> => {
    journal.events.slice(position).forEach(take)
    position = journal.events.length
    return jobs
  }
  const all = (): ReadonlyArray<Job> => [...current().values()]

  const finish = (id: string, end: JobEnd): Effect.Effect<void> =>
    journal.append([{ _tag: "JobEnded", id, ...end }]).pipe(Effect.catch(() => Effect.sync(() => change(id, { end }))))

  const add: Jobs["Service"]["add"] = Effect.fnUntraced(function* (line, command, isSandboxed) {
    const conversation = yield* Conversation
    const id = String([...current().keys(), ...own].reduce((newest, used) => Math.max(newest, Number(used)), 0) + 1)
    own.add(id)
    yield* conversation.record([
      { _tag: "JobStarted", id, title: oneLine(redact(line), TITLE_CHARS) },
      { _tag: "JobKnown", id, hasEnded: false },
    ])
    let typed = ""
    let isOpen = true
    /** What was unread when it ended. */
    let rest = ""

    const stopped = yield* Deferred.make<string>()
    const exited = Effect.match(command.exit, { onSuccess: describeEnd, onFailure: ({ message }) => message })
    const ending = yield* Effect.forkIn(
      Effect.gen(function* () {
        const status = yield* Effect.raceFirst(Deferred.await(stopped), exited)
        if (yield* Deferred.isDone(stopped)) yield* command.kill
        rest = yield* command.collect
        yield* finish(id, { status, tail: lastOf(redact(rest)) })
      }),
      scope,
    )
    const ended = Effect.asVoid(Fiber.await(ending))
    const process: JobProcess = {
      isSandboxed,
      line,
      ended,
      printed: command.printed,
      typed: () => typed,
      isInputOpen: () => isOpen,
      type:
        command.type &&
        ((text, isLast) =>
          Effect.suspend(() => {
            typed = tail(typed + text, MAX_COMMAND_CHARS)
            isOpen = !isLast
            return command.type?.(text, isLast) ?? Effect.void
          })),
      collect: Effect.map(command.collect, (output) => {
        const unread = rest + output
        rest = ""
        return unread
      }),
      stop: (status) => Effect.all([Deferred.succeed(stopped, status), ended, command.kill], { discard: true }),
    }
    current()
    change(id, { process })
    return id
  })

  return Jobs.of({
    add,
    all,
    get: (id) => current().get(id),
    running: () => all().flatMap(({ id, end }) => (end ? [] : [id])),
    stopAll: (status) =>
      Effect.forEach(all(), ({ end, process }) => (end || !process ? Effect.void : process.stop(status)), {
        concurrency: "unbounded",
        discard: true,
      }),
  })
})

export const backgroundJobs: Layer.Layer<Jobs, never, Journal | Redactor> = Layer.effect(Jobs, make)
