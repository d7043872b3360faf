/** A project's own servers and allow rules take effect only once the user has seen them and agreed. */
import { Effect } from "effect"
import { randomHex } from "../../domain/random.ts"
import type { EventOf } from "../../domain/session/events.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import type { StoreError } from "../../services/session-store.ts"
import { type ProjectGrants, Settings } from "../../services/settings.ts"
import type { SessionParts } from "../../services/turn.ts"
import { ALLOW, putQuestion, REJECT } from "./permissions.ts"

/** Undefined when nobody answered. */
export const askForTrust = Effect.fnUntraced(function* (
  session: SessionParts,
  prompter: FrontEnd,
  grants: ProjectGrants,
): Effect.fn.Return<boolean | undefined, StoreError, Settings> {
  const call: EventOf<"CallStarted"> = {
    _tag: "CallStarted",
    id: `trust_${yield* randomHex(12)}`,
    name: "trust",
    title: "Trust this project's configuration",
    kind: "other",
    input: { configuration: grants.summary },
    paths: [],
  }
  yield* session.journal.record([call, { _tag: "CallOutput", id: call.id, text: grants.summary }])
  const choices = [
    { ...ALLOW, name: "Trust it until it changes" },
    { ...REJECT, name: "Go on without it" },
  ]
  const choice = yield* putQuestion(session, prompter, { call, detail: grants.summary, choices })
  const trusted = choice?.id === ALLOW.id
  if (trusted) {
    yield* (yield* Settings)
      .trust(grants)
      .pipe(Effect.catch(({ message }) => session.warnOnce(`Your trust holds for this session only. ${message}`)))
  }
  const outcome = trusted ? "Trusted." : "Not trusted, so none of this applies."
  yield* session.journal.record([
    { _tag: "CallEnded", id: call.id, failed: !trusted, text: `${grants.summary}\n\n${outcome}` },
  ])
  return choice && trusted
})
