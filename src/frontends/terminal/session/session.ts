/** Being in one session: its updates and questions go to the screen, and the user's prompts to the agent. */
import { Effect, Queue, type Scope } from "effect"
import type { AgentClient, ClientError, ClientHandlers } from "../../../acp/client.ts"
import type { ConnectionServices } from "../../../acp/v1/connection.ts"
import type {
  LinkRequest,
  LinkResponse,
  PermissionRequest,
  SessionGreeting,
  SessionUpdate,
} from "../../../acp/v1/wire.ts"
import { inWorktree } from "../../../domain/worktree.ts"
import { localClient } from "../../../layers/local-client.ts"
import { browserFor } from "../../../layers/system/browser.ts"
import { Disk } from "../../../services/disk.ts"
import type { Chosen } from "../../../services/front-end.ts"
import type { Host } from "../../../services/host.ts"
import type { Processes } from "../../../services/processes.ts"
import type { Settings } from "../../../services/settings.ts"
import { VIEW_CAPABILITIES } from "../../view/view.ts"
import { wordsOf } from "../drawing/items.ts"
import { optionIn } from "../drawing/status.ts"
import type { Ui } from "../ui.ts"
import { AUTO_OPTION, makeAutoOffer } from "./auto-offer.ts"
import { allCommands } from "./commands.ts"
import { makeConversationView } from "./conversation.ts"
import { makeDelivery } from "./delivery.ts"
import type { JoinedSession } from "./joined-session.ts"
import { formSubject, linkSubject, permissionSubject } from "./question-subjects.ts"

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
  /** The session that the user's `/fork` made, to go to when that turn has ended. */
  let forked: string | undefined

  const receive = (update: SessionUpdate): void => {
    conversation.receive(update)
    const mark = update.sessionUpdate === "session_info_update" ? update._meta?.tandem : undefined
    if (mark && "forked" in mark) forked = mark.forked
    ui.redraw()
  }
  const switchToAuto = (sessionId: string): Effect.Effect<void> =>
    Effect.catch(
      Effect.asVoid(client.call("session/set_config_option", { sessionId, configId: "mode", value: "auto" })),
      ({ message }) => Effect.sync(() => ui.tell("error", message)),
    )
  const choose = Effect.fnUntraced(function* (request: PermissionRequest): Effect.fn.Return<Chosen> {
    const allow = request.options.find(({ kind }) => kind === "allow_once")
    const isAsking =
      request.toolCall.kind === "execute" &&
      /^(default|acceptEdits)$/.test(optionIn(view(), "mode")?.currentValue ?? "")
    if (!allow || !isAsking || !(yield* offer.isOpen(cwd))) return yield* ui.ask(permissionSubject(request))
    const chosen = yield* ui.ask(permissionSubject({ ...request, options: [...request.options, AUTO_OPTION] }))
    yield* offer.remember(chosen.id === AUTO_OPTION.optionId)
    if (chosen.id !== AUTO_OPTION.optionId) return chosen
    return yield* Effect.as(switchToAuto(request.sessionId), { id: allow.optionId })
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
      Effect.map(choose(request), ({ id, reason }) => ({
        outcome: { outcome: "selected", optionId: id },
        _meta: reason === undefined ? undefined : { tandem: { reason } },
      })),
    "elicitation/create": (request) => (request.mode === "url" ? offerLink(request) : ui.ask(formSubject(request))),
  }

  const capabilities = openPage ? { ...VIEW_CAPABILITIES, elicitation: { form: {}, url: {} } } : VIEW_CAPABILITIES
  const client: AgentClient = yield* localClient(capabilities, handlers)
  const { sessionId, configOptions, _meta } = yield* open(client)
  // It may have been opened from its project's folder, and `/new` must not leave its worktree.
  const { worktree } = _meta.tandem
  const folder = worktree ? inWorktree(yield* (yield* Disk).realPath(cwd), worktree) : cwd
  receive({ sessionUpdate: "config_option_update", configOptions })
  if (isNew && (yield* offer.isTaken(cwd))) yield* switchToAuto(sessionId)
  const afterTurn = Effect.suspend(() =>
    forked === undefined
      ? Effect.void
      : Effect.asVoid(Queue.offer(ui.intents, { _tag: "Open", sessionId: forked, cwd: folder })),
  ).pipe(Effect.andThen(Effect.sync(() => void (forked = undefined))))
  const delivery = yield* makeDelivery({ ui, client, sessionId, conversation, offerLogin: login.offer, afterTurn })

  const findFiles = (query: string): Promise<ReadonlyArray<string>> =>
    client
      .call("_tandem/files", { sessionId, query })
      .pipe(Effect.match({ onSuccess: ({ paths }) => paths, onFailure: () => [] }), Effect.runPromise)

  const show = Effect.suspend(() => {
    const { items } = view()
    ui.composer.complete({ commands: () => allCommands(view().commands), folder, findFiles })
    for (const [index, item] of items.entries()) {
      const next = items[index + 1]
      const isShell = next?.kind === "call" && next.byUser === true
      if (item.kind === "user") ui.composer.remember({ text: wordsOf(item.prompt), isShell })
    }
    return ui.show(conversation)
  })

  return { ui, client, sessionId, cwd: folder, view, show, logIn: login.run, ...delivery }
})
