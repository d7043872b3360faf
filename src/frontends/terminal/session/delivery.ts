/** Takes what the user sends to the agent, in order. What could not be delivered goes back into the draft. */
import { Effect, FiberSet, Result, type Scope } from "effect"
import type { AgentClient, ClientError, MessageParams } from "../../../acp/client.ts"
import { mayNameFiles } from "../../../domain/files/typed-paths.ts"
import type { Prompt } from "../../../domain/prompt.ts"
import { newId } from "../../../domain/random.ts"
import { RPC_CODE } from "../../../domain/rpc-codes.ts"
import type { StopReason } from "../../../domain/session/events.ts"
import type { Attached } from "../../../services/sessions.ts"
import { CANNOT_ATTACH, maySteer } from "../../view/sending.ts"
import type { Draft } from "../composer/draft.ts"
import type { Ui } from "../ui.ts"
import type { ConversationView } from "./conversation.ts"
import type { JoinedSession } from "./joined-session.ts"

export interface DeliveryOptions {
  readonly ui: Ui
  readonly client: AgentClient
  readonly sessionId: string
  readonly conversation: ConversationView
  readonly offerLogin: Effect.Effect<void>
  /** Runs when a turn that was started here has been answered. */
  readonly afterTurn: Effect.Effect<void>
}

const hasCode =
  (code: number) =>
  (error: ClientError): boolean =>
    error._tag === "RemoteError" && error.code === code

/** The session's holder is of an older release. */
const isUnknownMethod = hasCode(RPC_CODE.method_not_found)

export const makeDelivery = Effect.fnUntraced(function* (
  options: DeliveryOptions,
): Effect.fn.Return<Pick<JoinedSession, "send" | "run" | "isPrompting" | "untilAnswered">, never, Scope.Scope> {
  const { ui, client, sessionId, conversation } = options
  const { view } = conversation
  const sending = yield* FiberSet.make()
  let turns = 0

  const asTurn = (
    request: Effect.Effect<{ readonly stopReason: StopReason }, ClientError>,
  ): Effect.Effect<StopReason, ClientError> =>
    Effect.acquireUseRelease(
      Effect.sync(() => turns++),
      () => Effect.map(request, ({ stopReason }) => stopReason),
      () => Effect.sync(() => turns--),
    )

  const steerOrPrompt = Effect.fnUntraced(function* (
    text: string,
    message: MessageParams & { readonly prompt: Prompt },
  ) {
    const steering = client.call("_session/steering", message).pipe(
      Effect.map(({ outcome }) => outcome === "injected"),
      Effect.catchIf(isUnknownMethod, () => Effect.succeed(false)),
    )
    return maySteer(view(), text) && (yield* steering)
      ? "steered"
      : yield* asTurn(client.call("session/prompt", message))
  })

  const deliver = Effect.fnUntraced(function* (
    draft: Draft,
    request: (message: MessageParams) => Effect.Effect<StopReason | "steered", ClientError>,
  ) {
    const id = yield* newId
    const settle = conversation.expect(id, draft.text)
    const itemsBefore = view().items.length
    ui.redraw()
    const outcome = yield* Effect.result(request({ sessionId, _meta: { tandem: { message: id } } }))

    const error = Result.isFailure(outcome) ? outcome.failure : undefined
    const needsKey = error !== undefined && hasCode(RPC_CODE.auth_required)(error)
    const isLost = settle() && (Result.isFailure(outcome) || outcome.success === "cancelled")
    if (isLost || needsKey) ui.composer.restore(draft)
    const isTold = (message: string): boolean =>
      view()
        .items.slice(itemsBefore)
        .some((item) => item.kind === "notice" && item.text === message)
    if (error && !isTold(error.message)) ui.tell("error", error.message)
    ui.redraw()
    yield* needsKey ? options.offerLogin : options.afterTurn
  })

  const withFiles = (text: string): Effect.Effect<Attached, ClientError> => {
    const plain: Attached = { prompt: [{ type: "text", text }], warnings: [] }
    if (!mayNameFiles(text)) return Effect.succeed(plain)
    return Effect.catchIf(client.call("_tandem/attach", { sessionId, text }), isUnknownMethod, () =>
      Effect.succeed({ ...plain, warnings: [CANNOT_ATTACH] }),
    )
  }

  return {
    send: Effect.fnUntraced(function* (text) {
      const draft = { text, isShell: false }
      const files = yield* Effect.result(withFiles(text))
      if (Result.isFailure(files)) {
        ui.composer.restore(draft)
        return ui.tell("error", files.failure.message)
      }
      const images = ui.images.markedIn(text)
      for (const warning of [...files.success.warnings, ...images.warnings]) ui.tell("warning", warning)
      const prompt = [...files.success.prompt, ...images.prompt]
      yield* FiberSet.run(
        sending,
        deliver(draft, (message) => steerOrPrompt(text, { ...message, prompt })),
      )
    }),
    run: Effect.fnUntraced(function* (command) {
      if (command.trim() === "") return ui.tell("info", "Put a command after the !, as in !git status.")
      const draft = { text: `!${command}`, isShell: true }
      yield* FiberSet.run(
        sending,
        deliver(draft, (message) => asTurn(client.call("_tandem/shell", { ...message, command }))),
      )
    }),
    isPrompting: () => turns > 0,
    untilAnswered: Effect.suspend(() =>
      view().running || conversation.waiting().length > 0 ? Effect.void : FiberSet.awaitEmpty(sending),
    ),
  }
})
