/** An attachment to a session that this process holds: the client joins its front ends, and is fed its log. */
import { Effect, Predicate, type Scope } from "effect"
import { EditorTimeouts } from "../../services/editor-timeouts.ts"
import type { Session } from "../../services/sessions.ts"
import { avanteUnwrapper } from "../quirks/avante.ts"
import { markupFor } from "../quirks/markdown.ts"
import { showsLivePrompts } from "../quirks/others.ts"
import { invalidParams } from "../rpc/errors.ts"
import { changeFor, configOptionsOf, modesOf } from "../v1/config-options.ts"
import { frontEndFor } from "../v1/front-end.ts"
import type { Client } from "../v1/handshake.ts"
import { announceCommands } from "../v1/updates/command-list.ts"
import { makeFeed, type Start } from "../v1/updates/feed.ts"
import type { Attachment, HeldSession } from "./attachment.ts"

export const heldAttachment = Effect.fnUntraced(function* (
  session: Session,
  client: Client,
  start: Start,
): Effect.fn.Return<Attachment, never, EditorTimeouts | Scope.Scope> {
  const timeouts = yield* EditorTimeouts
  const { state } = session.journal
  let models = yield* session.models
  const viewer = {
    ...client.can,
    id: client.id,
    halfDuplex: client.halfDuplex,
    cwd: state().cwd ?? "/",
    models: () => models,
    markup: markupFor(client.info?.name),
    quotesPrompts: !showsLivePrompts(client.info?.name),
  }
  const feed = yield* makeFeed(session, client.peer, viewer, start)
  const frontEnd = frontEndFor({
    client,
    sessionId: session.id,
    // In a session that this process started, `--yes` is the mode, which the user may change.
    unattended: client.yes && (client.isRelay || !session.startedHere),
    fileTimeoutMs: timeouts.fileMs,
    flush: feed.flush,
    openCalls: () => state().openCalls,
  })

  const greeting: HeldSession["greeting"] = () => ({
    modes: modesOf(state().options),
    configOptions: configOptionsOf(state().options, models),
    _meta: { tandem: { at: feed.position(), worktree: session.worktree } },
  })

  const setOption: HeldSession["setOption"] = Effect.fnUntraced(function* (id, value) {
    // A choice that was offered stays good, even if the Models API has since given another list.
    models = [...new Map([...models, ...(yield* session.models)].map((model) => [model.id, model])).values()]
    const isNamed = id === "model" && Predicate.isString(value) && (yield* session.namesProvider(value))
    const change = isNamed ? { model: value } : changeFor(id, value, models)
    if (!change) return yield* invalidParams(`The option ${JSON.stringify(id)} has no value ${JSON.stringify(value)}.`)
    yield* session.configure(change)
  })

  yield* session.frontEnds.join(frontEnd)
  yield* feed.flush
  const commands = yield* announceCommands(session, client)
  const held: HeldSession = {
    session,
    client,
    frontEnd,
    feed,
    commands,
    greeting,
    setOption,
    unwrap: avanteUnwrapper(session),
  }
  return {
    sessionId: session.id,
    greeting: greeting(),
    request: (_, handle) => handle(held),
    cancel: session.cancel(frontEnd),
    lost: session.ended,
    position: feed.position,
  }
})
