/** Being in one session: its updates and questions go to the screen, and the user's prompts to the agent. */
import { Effect, FiberSet, Result, type Scope } from "effect"
import type { AgentClient, ClientError, ClientHandlers } from "../../acp/client/client.ts"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import type { LinkRequest, LinkResponse, PermissionRequest, SessionGreeting, SessionUpdate } from "../../acp/v1/wire.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import type { StopReason } from "../../domain/session/events.ts"
import { localClient } from "../../layers/local-client.ts"
import { browserFor } from "../../layers/system/browser.ts"
import type { Host } from "../../services/host.ts"
import type { Processes } from "../../services/processes.ts"
import type { Settings } from "../../services/settings.ts"
import { namesCommand, VIEW_CAPABILITIES } from "../view/view.ts"
import { AUTO_OPTION, makeAutoOffer } from "./auto-offer.ts"
import { allCommands } from "./commands.ts"
import { makeConversationView } from "./conversation.ts"
import { textOfPrompt } from "./items.ts"
import type { JoinedSession } from "./joined-session.ts"
import { optionIn } from "./status.ts"
import { formSubject, linkSubject, permissionSubject } from "./subject.ts"
import type { Ui } from "./ui.ts"

export interface SessionOpener<E> {
  readonly cwd: string
  /** It starts a session, and does not join one. */
  readonly isNew?: boolean
  readonly open: (client: AgentClient) => Effect.Effect<SessionGreeting & { readonly sessionId: string }, E>
}

export interface Login {
  readonly run: Effect.Effect<void>
  readonly offer: Effect.Effect<void>
}

/** Each session has a connection of its own, so that leaving it neither archives it nor stops another's turn. */
export const joinSession = Effect.fnUntraced(function* <E>(
  ui: Ui,
  { cwd, open, isNew }: SessionOpener<E>,
  login: Login,
): Effect.fn.Return<
  JoinedSession & { readonly show: Effect.Effect<void, never, Scope.Scope> },
  E | ClientError,
  ConnectionServices | Host | Processes | Scope.Scope | Settings
> {
  const conversation = makeConversationView()
  const { view } = conversation
  const offer = yield* makeAutoOffer
  const openPage = yield* browserFor(cwd)
  let prompts = 0

  const receive = (update: SessionUpdate): void => {
    conversation.receive(update)
    if (update.sessionUpdate === "available_commands_update")
      ui.composer.complete(allCommands(update.availableCommands), cwd)
    ui.redraw()
  }
  const switchToAuto = (sessionId: string): Effect.Effect<void> =>
    Effect.catch(
      Effect.asVoid(client.call("session/set_config_option", { sessionId, configId: "mode", value: "auto" })),
      ({ message }) => Effect.sync(() => ui.tell("error", message)),
    )
  const choose = Effect.fnUntraced(function* (request: PermissionRequest) {
    const allow = request.options.find(({ kind }) => kind === "allow_once")
    const isAsking =
      request.toolCall.kind === "execute" &&
      /^(default|acceptEdits)$/.test(optionIn(view(), "mode")?.currentValue ?? "")
    if (!allow || !isAsking || !(yield* offer.isOpen(cwd))) return yield* ui.ask(permissionSubject(request))
    const chosen = yield* ui.ask(permissionSubject({ ...request, options: [...request.options, AUTO_OPTION] }))
    yield* offer.remember(chosen === AUTO_OPTION.optionId)
    if (chosen !== AUTO_OPTION.optionId) return chosen
    return yield* Effect.as(switchToAuto(request.sessionId), allow.optionId)
  })
  const offerLink = Effect.fnUntraced(function* (request: LinkRequest): Effect.fn.Return<LinkResponse> {
    if (!(yield* ui.ask(linkSubject(request)))) return { action: "decline" }
    if (!(openPage && (yield* openPage(request.url))))
      ui.tell("error", `No browser could be started. Open ${request.url}`)
    return { action: "accept" }
  })
  const handlers: ClientHandlers = {
    "session/update": ({ update }) => Effect.sync(() => receive(update)),
    "session/request_permission": (request) =>
      Effect.map(choose(request), (optionId) => ({ outcome: { outcome: "selected", optionId } })),
    "elicitation/create": (request) => (request.mode === "url" ? offerLink(request) : ui.ask(formSubject(request))),
  }

  const capabilities = openPage ? { ...VIEW_CAPABILITIES, elicitation: { form: {}, url: {} } } : VIEW_CAPABILITIES
  const client: AgentClient = yield* localClient(capabilities, handlers)
  const { sessionId, configOptions } = yield* open(client)
  receive({ sessionUpdate: "config_option_update", configOptions })
  if (isNew && (yield* offer.isTaken(cwd))) yield* switchToAuto(sessionId)
  const sending = yield* FiberSet.make()

  const steer = (text: string): Effect.Effect<boolean, ClientError> =>
    client.call("_session/steering", { sessionId, prompt: [{ type: "text", text }] }).pipe(
      Effect.map(({ outcome }) => outcome === "injected"),
      Effect.catchIf(
        (error) => error._tag === "RemoteError" && error.code === RPC_CODE.method_not_found,
        () => Effect.succeed(false),
      ),
    )
  const prompt = (text: string): Effect.Effect<StopReason, ClientError> =>
    Effect.acquireUseRelease(
      Effect.sync(() => prompts++),
      () =>
        Effect.map(
          client.call("session/prompt", { sessionId, prompt: [{ type: "text", text }] }),
          ({ stopReason }) => stopReason,
        ),
      () => Effect.sync(() => prompts--),
    )

  const deliver = Effect.fnUntraced(function* (text: string) {
    const settle = conversation.expect(text)
    const itemsBefore = view().items.length
    const isCommand = namesCommand(view(), text)
    ui.redraw()
    const outcome = yield* Effect.result(
      Effect.gen(function* () {
        return view().running && !isCommand && (yield* steer(text)) ? "steered" : yield* prompt(text)
      }),
    )

    const error = Result.isFailure(outcome) ? outcome.failure : undefined
    const needsKey = error?._tag === "RemoteError" && error.code === RPC_CODE.auth_required
    const isLost = settle() && (Result.isFailure(outcome) || outcome.success === "cancelled")
    if (isLost || needsKey) ui.composer.restore(text)
    const isTold = (message: string): boolean =>
      view()
        .items.slice(itemsBefore)
        .some((item) => item.kind === "notice" && item.text === message)
    if (error && !isTold(error.message)) ui.tell("error", error.message)
    ui.redraw()
    if (needsKey) yield* login.offer
  })

  const show = Effect.suspend(() => {
    ui.composer.complete(allCommands(view().commands), cwd)
    for (const item of view().items) if (item.kind === "user") ui.composer.remember(textOfPrompt(item.prompt))
    return ui.show(conversation)
  })

  return {
    ui,
    client,
    sessionId,
    view,
    show,
    logIn: login.run,
    send: (text) => Effect.asVoid(FiberSet.run(sending, deliver(text))),
    isPrompting: () => prompts > 0,
  }
})
