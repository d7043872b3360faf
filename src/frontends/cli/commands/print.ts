/** `tandem -p`: one turn for a script. It is an ACP client that cannot be asked anything. */
import { Effect, Exit } from "effect"
import type { ConnectionServices } from "../../../acp/v1/connection.ts"
import { sandboxLabel } from "../../../acp/v1/updates/calls.ts"
import type { SessionUpdate, ToolCall } from "../../../acp/v1/wire.ts"
import { jsonLine } from "../../../domain/json.ts"
import { oneLine } from "../../../domain/text.ts"
import { localClient } from "../../../layers/local-client.ts"
import { anyOf } from "../../../layers/system/emitter.ts"
import { CommandKeepers } from "../../../services/session/shell.ts"
import { textOfCall } from "../../view/calls.ts"
import { type Invocation, limitsOf } from "../arguments.ts"
import { earlierSession, openSession } from "../open-session.ts"
import { type CliProgram, err, EXIT, out, UsageError } from "../process.ts"
import { readStdin } from "../stdin.ts"

/** The model's words go to stdout, with a blank line between its messages, and everything else to stderr. */
const makePrinter = (): {
  readonly show: (update: SessionUpdate) => Effect.Effect<void>
  readonly end: Effect.Effect<void>
} => {
  let isMidLine = false
  let gap = ""
  const end = Effect.suspend(() => {
    if (!isMidLine) return Effect.void
    isMidLine = false
    gap = "\n"
    return out("\n")
  })
  const progress = (line: string): Effect.Effect<void> => Effect.andThen(end, err(`${line}\n`))
  let lastCall: string | undefined
  /** Where a command runs is known later than its title, which is not repeated if it is the last one shown. */
  const announce = ({ toolCallId, title = "", _meta }: ToolCall): Effect.Effect<void> => {
    const sandboxed = toolCallId === lastCall ? _meta?.tandem?.sandboxed : undefined
    lastCall = toolCallId
    return progress(sandboxed === undefined ? `> ${oneLine(title, 200)}` : `  ${sandboxLabel(sandboxed)}`)
  }
  const show = (update: SessionUpdate): Effect.Effect<void> => {
    switch (update.sessionUpdate) {
      case "agent_message_chunk": {
        const text = gap + (update.content.type === "text" ? update.content.text : "")
        gap = ""
        isMidLine = !text.endsWith("\n")
        return out(text)
      }
      case "tool_call":
        return announce(update)
      case "tool_call_update": {
        // A call that was slow to arrive gets its true title only now.
        if (update.title) return announce(update)
        if (update.status !== "failed") return Effect.void
        return progress(`  failed: ${oneLine(textOfCall(update).trim().split("\n").at(-1) ?? "", 200)}`)
      }
      case "notice":
        return progress(update.title)
      default:
        return Effect.void
    }
  }
  return { show, end }
}

/** Runs the turn, and then lets go of what its commands still have running. A signal leaves nothing. */
const keepingJobs = <A, E, R>(turn: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.onExit(
    turn,
    Effect.fnUntraced(function* (exit) {
      if (Exit.hasInterrupts(exit)) return
      for (const keep of Array.from((yield* CommandKeepers) ?? [])) {
        const outcome = yield* keep
        if (outcome) yield* err(`tandem: ${outcome}\n`)
      }
    }),
  )

export const print = ({ flags, words }: Invocation): CliProgram<ConnectionServices> =>
  Effect.gen(function* () {
    const given = words.join(" ")
    const text = [given, yield* readStdin(given !== "")].filter((part) => part.trim() !== "").join("\n\n")
    if (text === "") return yield* new UsageError({ message: "-p needs a prompt, as an argument or on stdin." })

    const printer = makePrinter()
    let isReplaying = true
    const show = (update: SessionUpdate): Effect.Effect<void> =>
      flags.json ? out(`${jsonLine(update)}\n`) : printer.show(update)
    const client = yield* localClient(
      { session: { notices: {} } },
      { "session/update": ({ update }) => (isReplaying ? Effect.void : show(update)) },
      true,
    )
    const { sessionId } = yield* openSession(client, flags, yield* earlierSession(client, flags))
    isReplaying = false
    // The limits go with the prompt, since another process may hold the session.
    const _meta = { tandem: limitsOf(flags) }
    const { stopReason } = yield* Effect.ensuring(
      client.call("session/prompt", { sessionId, prompt: [{ type: "text", text }], _meta }),
      printer.end,
    ).pipe(keepingJobs)
    if (stopReason === "end_turn") return EXIT.ok
    return yield* Effect.as(err(`tandem: the turn stopped early (${stopReason}).\n`), EXIT.failure)
  }).pipe(
    Effect.scoped,
    Effect.provideService(CommandKeepers, flags["keep-jobs"] ? new Set() : undefined),
    Effect.raceFirst(Effect.as(anyOf(process, ["SIGINT", "SIGTERM", "SIGHUP"]), EXIT.interrupted)),
    // As after `| head`: nobody is reading, so the turn must not go on changing files.
    Effect.raceFirst(Effect.as(anyOf(process.stdout, ["error"]), EXIT.failure)),
  )
