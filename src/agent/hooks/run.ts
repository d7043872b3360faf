/**
 * Runs hooks. The event reaches one only as JSON on its stdin, never in its command or its environment. One that fails,
 * hangs or floods is stopped and named, and blocks nothing.
 */
import { Array as Arr, Effect, Exit } from "effect"
import { combine, type HookAnswer, type HookResult, readHook } from "../../domain/hooks/answer.ts"
import type { Hook } from "../../domain/hooks/definitions.ts"
import { toJson } from "../../domain/json.ts"
import { join } from "../../domain/path.ts"
import { notice, type SessionEvent } from "../../domain/session/events.ts"
import { quoted } from "../../domain/shell/words.ts"
import { oneLine } from "../../domain/text.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { Redactor } from "../../services/redactor.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { HookScope } from "../../services/session/hook-scope.ts"
import { Journal } from "../../services/session/journal.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { Shell } from "../../services/session/shell.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { ownCall } from "../turn/own-call.ts"
import type { HookEffect, Trigger } from "./trigger.ts"

const titleOf = ({ event, command }: Hook): string => `${event} hook: ${oneLine(command, 200)}`

const failure = (report: string): HookResult => ({ answer: {}, report, failed: true })

const stdinFor = Effect.fnUntraced(function* ({ event }: Hook, { fields }: Trigger) {
  const { id, cwd, folder } = yield* CurrentSession
  const { redact } = yield* Redactor
  const common = {
    session_id: id,
    transcript_path: join(folder, "log.jsonl"),
    cwd,
    permission_mode: (yield* Journal).state().options.mode,
    hook_event_name: event,
    agent_id: (yield* Conversation).parentCall,
  }
  return `${JSON.stringify(toJson({ ...common, ...fields }, redact))}\n`
})

/** A hook may count on having this file, so it gets one, and the user is told if it was used. */
const NAME_ENV_FILE = `export CLAUDE_ENV_FILE=$(mktemp)
trap '[ -s "$CLAUDE_ENV_FILE" ] && echo "What it wrote to CLAUDE_ENV_FILE is not supported, and was not applied." >&2; rm -f "$CLAUDE_ENV_FILE"' EXIT`

const execute = Effect.fnUntraced(function* (hook: Hook, trigger: Trigger, sandboxed: boolean) {
  const { projectRoot } = (yield* TurnConfig).settings
  const line = [
    `export CLAUDE_PROJECT_DIR=${quoted([projectRoot])}`,
    ...(hook.event === "SessionStart" ? [NAME_ENV_FILE, `bash -c ${quoted([hook.command])}`] : [hook.command]),
  ].join("\n")
  return yield* (yield* Shell).pipe({ line, input: yield* stdinFor(hook, trigger), sandboxed }).pipe(
    Effect.map((printed) => readHook(hook.event, printed)),
    Effect.catch(({ message }) => Effect.succeed(failure(message))),
    Effect.timeoutOrElse({
      duration: hook.timeoutMs,
      orElse: () => Effect.succeed(failure(`It timed out after ${hook.timeoutMs / 1000} s, and was stopped.`)),
    }),
    onRealClock,
  )
})

/** In `auto` the model can change what a hook runs, so only the user's own way of being notified runs outside unasked. */
const placeOf = Effect.fnUntraced(function* ({ event, scope }: Hook) {
  const isAuto = (yield* Journal).state().options.mode === "auto"
  if (!isAuto || (event === "Notification" && scope === "user")) return "outside"
  return (yield* (yield* Shell).sandboxFailure) === undefined ? "sandbox" : "ask"
})

const NO_SANDBOX = "This hook runs with all your rights, since the sandbox does not work here."

const runAside = Effect.fnUntraced(function* (hook: Hook, trigger: Trigger, sandboxed: boolean) {
  const { failed, report } = yield* execute(hook, trigger, sandboxed)
  if (failed) yield* (yield* Journal).append([notice("warning", `${titleOf(hook)}\n${report}`)])
})

const runHook = Effect.fnUntraced(function* (hook: Hook, trigger: Trigger) {
  const place = yield* placeOf(hook)
  const sandboxed = place === "sandbox"
  if (trigger.manner === "aside")
    return yield* Effect.as(place === "ask" ? Effect.void : runAside(hook, trigger, sandboxed), {})

  const input = { command: hook.command, from: hook.path }
  const card = yield* ownCall({ name: "hook", title: titleOf(hook), kind: "execute", input })
  const { id } = card
  const start: ReadonlyArray<SessionEvent> = [
    card,
    ...(sandboxed ? [{ _tag: "CallPlaced", id, sandboxed } as const] : []),
  ]
  const isShown = place === "ask" || (trigger.manner === "shown" && !hook.isAsync)
  if (isShown) yield* record(...start)

  const work = Effect.gen(function* () {
    if (place === "ask") {
      const need = { _tag: "Place", where: "outside", why: NO_SANDBOX } as const
      const asked = yield* Effect.exit((yield* Permissions).authorise([need], { call: card, detail: NO_SANDBOX }))
      if (Exit.isFailure(asked)) return failure("Not run: it was not allowed.")
    }
    if (isShown) yield* record({ _tag: "CallRunning", id })
    if (!hook.isAsync) return yield* execute(hook, trigger, sandboxed)
    yield* (yield* HookScope).fork(runAside(hook, trigger, sandboxed))
    return { answer: {}, report: "", failed: false }
  })
  const { answer, report, failed } = yield* work
  if (isShown || report)
    yield* record(...(isShown ? [] : start), { _tag: "CallEnded", id, failed, text: report || "Done." })
  return answer
})

/** The same command, from two files or two matchers, runs once. */
export const runHooks = (hooks: ReadonlyArray<Hook>, trigger: Trigger): HookEffect<HookAnswer> =>
  Effect.map(
    Effect.forEach(
      Arr.dedupeWith(hooks, (a, b) => a.command === b.command),
      (hook) => runHook(hook, trigger),
      { concurrency: "unbounded" },
    ),
    combine,
  )
