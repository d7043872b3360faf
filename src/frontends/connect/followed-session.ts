/** What `--connect` must remember of a session to pick it up again after a lost connection. */
import { Deferred, Effect, Predicate } from "effect"
import { ConnectionLost, RemoteError } from "../../acp/rpc/errors.ts"
import { dig, positionIn } from "../../acp/v1/params.ts"
import type { Position } from "../../acp/v1/wire.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import { merged, turnMarkIn } from "../gateway/turn-marks.ts"

/** A prompt of the editor's, followed through the turn marks in case its response is lost. */
export interface FollowedPrompt {
  /** To be awaited once the session has caught up. */
  readonly outcome: Effect.Effect<unknown, RemoteError | ConnectionLost>
  /** Completes if the editor cancels the session's turn. */
  readonly cancelled: Effect.Effect<void>
  readonly forget: Effect.Effect<void>
}

export interface FollowedSession {
  /** The params that attach to it again, from the last update that the editor was sent. */
  readonly resumption: () => object
  /** Takes the position from the result that opened it, unless an update has given a later one. */
  readonly start: (greeting: unknown) => void
  readonly note: (notification: unknown) => void
  readonly followPrompt: () => FollowedPrompt
  readonly cancel: () => void
  /** It could not be attached again. */
  readonly lose: (error: RemoteError) => void
}

export const followSession = (sessionId: string, opening: unknown): FollowedSession => {
  const prompts = new Set<{
    state: "sent" | "running" | "over"
    readonly ended: Deferred.Deferred<unknown, RemoteError>
    readonly cancelled: Deferred.Deferred<void>
  }>()
  let after: Position | undefined

  return {
    resumption: () => merged(opening, { sessionId, _meta: { tandem: { after } } }),
    start: (greeting) => void (after ??= positionIn(greeting, "at")),
    note: (message) => {
      after = positionIn(message, "at") ?? after
      const mark = turnMarkIn(message)
      const [running, stopReason, error] = ["running", "stopReason", "error"].map((key) => dig(mark, key))
      const prompt = [...prompts].find(({ state }) => state === (running ? "sent" : "running"))
      if (prompt && running === true && dig(mark, "own") === true) prompt.state = "running"
      if (prompt && running === false) {
        prompt.state = "over"
        Deferred.doneUnsafe(
          prompt.ended,
          Predicate.isString(error)
            ? Effect.fail(new RemoteError({ code: RPC_CODE.internal, message: error }))
            : Effect.succeed({ stopReason }),
        )
      }
    },
    followPrompt: () => {
      const prompt: Parameters<typeof prompts.add>[0] = {
        state: "sent",
        ended: Deferred.makeUnsafe(),
        cancelled: Deferred.makeUnsafe(),
      }
      prompts.add(prompt)
      const unheard = new ConnectionLost({
        message:
          "The connection to the gateway was lost before the turn started. The prompt may still be waiting there, so it was not sent again.",
      })
      return {
        outcome: Effect.suspend((): FollowedPrompt["outcome"] =>
          prompt.state === "sent" ? Effect.fail(unheard) : Deferred.await(prompt.ended),
        ),
        cancelled: Deferred.await(prompt.cancelled),
        forget: Effect.sync(() => void prompts.delete(prompt)),
      }
    },
    cancel: () => prompts.forEach(({ cancelled }) => Deferred.doneUnsafe(cancelled, Effect.void)),
    lose: (error) => prompts.forEach(({ ended }) => Deferred.doneUnsafe(ended, Effect.fail(error))),
  }
}
