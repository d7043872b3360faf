/** What `--connect` must remember of a session to pick it up again after a lost connection. */
import { Deferred, Effect } from "effect"
import { ConnectionLost, RemoteError } from "../../acp/rpc/errors.ts"
import type { Answer } from "../../acp/rpc/peer.ts"
import { positionIn, turnIdIn, withMeta } from "../../acp/v1/meta.ts"
import type { Position } from "../../acp/v1/wire.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import { turnMarkIn } from "./turn-marks.ts"

/** A prompt of the editor's, followed through the turn marks in case its response is lost. */
export interface FollowedPrompt {
  /** To be awaited once the session has caught up. */
  readonly outcome: Answer<RemoteError | ConnectionLost>
  /** Completes if the editor cancels the session's turn. */
  readonly cancelled: Effect.Effect<void>
  readonly forget: Effect.Effect<void>
}

export interface FollowedSession {
  /** The params that attach to it again, from the last update that the editor was sent. */
  readonly resumeParams: () => object
  /** Takes the position from the result that opened it, unless an update has given a later one. */
  readonly onOpened: (result: unknown) => void
  readonly onUpdate: (notification: unknown) => void
  readonly onCancel: () => void
  /** It could not be attached again. */
  readonly onLost: (error: RemoteError) => void
  readonly followPrompt: (turnId: string) => FollowedPrompt
}

interface OpenPrompt {
  readonly turnId: string
  state: "sent" | "running" | "over"
  readonly ended: Deferred.Deferred<unknown, RemoteError>
  readonly cancelled: Deferred.Deferred<void>
}

const lostBeforeStart = (): ConnectionLost =>
  new ConnectionLost({
    message:
      "The connection to the gateway was lost before the turn started. The prompt may still be waiting there, so it was not sent again.",
  })

/** `openParams` are those of the request that opened the session. */
export const followSession = (sessionId: string, openParams: unknown): FollowedSession => {
  const prompts = new Set<OpenPrompt>()
  let after: Position | undefined

  /** The prompt that a mark is about. The first release names no turn, but runs a client's prompts in order. */
  const find = (state: OpenPrompt["state"], turnId: string | undefined): OpenPrompt | undefined =>
    [...prompts].find((prompt) => prompt.state === state && (turnId === undefined || prompt.turnId === turnId))

  return {
    resumeParams: () => ({ ...withMeta(openParams, { after }), sessionId }),
    onOpened: (result) => void (after ??= positionIn(result)),
    onUpdate: (notification) => {
      after = positionIn(notification) ?? after
      const mark = turnMarkIn(notification)
      if (!mark || (mark.running && !mark.own)) return
      const prompt = find(mark.running ? "sent" : "running", turnIdIn(notification))
      if (!prompt) return
      prompt.state = mark.running ? "running" : "over"
      if (mark.running) return
      Deferred.doneUnsafe(
        prompt.ended,
        mark.error === undefined
          ? Effect.succeed({ stopReason: mark.stopReason })
          : Effect.fail(new RemoteError({ code: RPC_CODE.internal, message: mark.error })),
      )
    },
    onCancel: () => prompts.forEach(({ cancelled }) => Deferred.doneUnsafe(cancelled, Effect.void)),
    onLost: (error) => prompts.forEach(({ ended }) => Deferred.doneUnsafe(ended, Effect.fail(error))),
    followPrompt: (turnId) => {
      const prompt: OpenPrompt = {
        turnId,
        state: "sent",
        ended: Deferred.makeUnsafe(),
        cancelled: Deferred.makeUnsafe(),
      }
      prompts.add(prompt)
      return {
        outcome: Effect.suspend((): FollowedPrompt["outcome"] =>
          prompt.state === "sent" ? Effect.fail(lostBeforeStart()) : Deferred.await(prompt.ended),
        ),
        cancelled: Deferred.await(prompt.cancelled),
        forget: Effect.sync(() => void prompts.delete(prompt)),
      }
    },
  }
}
