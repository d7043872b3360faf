/** Tandem inside another program, with no protocol in between. */
import { Effect, Option, type Scope, Stream } from "effect"
import type { McpServerConfig } from "../domain/mcp.ts"
import { resolve } from "../domain/path.ts"
import type { Prompt } from "../domain/prompt.ts"
import { randomHex } from "../domain/random.ts"
import type { SessionEvent } from "../domain/session/events.ts"
import type { Mode } from "../domain/session/options.ts"
import { Disk } from "../services/disk.ts"
import type { FrontEnd, PermissionQuestion } from "../services/front-end.ts"
import { SessionError } from "../services/session-store.ts"
import { type OpenError, Sessions, type TurnError } from "../services/sessions.ts"

export interface SessionOptions {
  readonly cwd: string
  readonly mode?: Mode
  readonly mcpServers?: ReadonlyArray<McpServerConfig>
  /** Decides each call that needs permission. Without it such calls are denied. */
  readonly approve?: (question: Pick<PermissionQuestion, "call" | "diff">) => Effect.Effect<boolean>
}

export interface EmbeddedSession {
  readonly id: string
  /** Runs one turn, and gives its events from `Prompted` to `TurnEnded`. Leaving the stream early cancels the turn. */
  readonly prompt: (prompt: string | Prompt) => Stream.Stream<SessionEvent, TurnError>
}

/** Fails closed: a bug in `approve` is logged, and rejects the call. */
const chooseWith =
  (approve: NonNullable<SessionOptions["approve"]>): FrontEnd["choose"] =>
  (question) =>
    Effect.suspend(() => approve(question)).pipe(
      Effect.catchCause((cause) => Effect.as(Effect.logError("approve failed", cause), false)),
      Effect.map((yes) => (yes ? "allow" : "reject")),
    )

/** Starts a session that stays open until the scope closes. Other front ends can join it meanwhile. */
export const startSession = Effect.fnUntraced(function* ({
  cwd,
  mode,
  mcpServers = [],
  approve,
}: SessionOptions): Effect.fn.Return<EmbeddedSession, OpenError, Disk | Scope.Scope | Sessions> {
  if ((yield* (yield* Disk).stat(cwd))?.type !== "folder") {
    return yield* new SessionError({ reason: "invalid_cwd", message: `The folder ${cwd} does not exist.` })
  }
  const session = yield* (yield* Sessions).create({
    cwd: resolve(cwd),
    directories: [],
    servers: mcpServers,
    warnings: [],
  })
  if (mode) yield* session.configure({ mode })
  const { events, reach } = session.journal

  const run = Effect.fnUntraced(function* (prompt: Prompt) {
    // Each turn has a front end of its own, whose id picks its events out from those of turns queued before it.
    const frontEnd: FrontEnd = {
      id: yield* randomHex(16),
      unattended: false,
      choose: approve && chooseWith(approve),
    }
    yield* session.frontEnds.join(frontEnd)
    const start = events.length
    const turn = yield* Effect.acquireRelease(session.submit(prompt, frontEnd), ({ cancel, result }) =>
      Effect.andThen(cancel, Effect.ignore(result)),
    )
    const log = Stream.paginate(start, (from) =>
      Effect.map(Effect.raceFirst(reach(from), Effect.ignore(turn.result)), () => [
        events.slice(from),
        events.length > from ? Option.some(events.length) : Option.none(),
      ]),
    )
    return log.pipe(
      Stream.dropWhile((event) => event._tag !== "Prompted" || event.from !== frontEnd.id),
      Stream.takeUntil((event) => event._tag === "TurnEnded"),
      Stream.concat(Stream.fromEffectDrain(turn.result)),
    )
  })

  return {
    id: session.id,
    prompt: (prompt) => Stream.unwrap(run(typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt)),
  }
})
