/** The extension methods with which a front end that has no folder of its own follows and finds sessions. */
import { Effect, Stream } from "effect"
import type { SessionChange } from "../../../services/session-store.ts"
import { type FoundSession, Sessions } from "../../../services/sessions.ts"
import { invalidParams } from "../../rpc/errors.ts"
import { answerFirst } from "../../rpc/peer.ts"
import { READ, readSession } from "../../sharing/unattached.ts"
import { NoParams } from "../params.ts"
import type { ListChanges } from "../wire.ts"
import { connectionMethod, type Method, sessionMethod } from "./dispatch.ts"
import { infoOf } from "./listing.ts"

const listChanges = (changes: ReadonlyArray<SessionChange<FoundSession>>): ListChanges => ({
  sessions: changes.flatMap((change) => (change._tag === "Listed" ? [infoOf(change.entry, change.question)] : [])),
  removed: changes.flatMap((change) => (change._tag === "Listed" ? [] : [change.id])),
  unreadable: changes.flatMap((change) => (change._tag === "Unreadable" ? [change.path] : [])),
})

export const FINDING_METHODS: ReadonlyArray<Method> = [
  connectionMethod(
    "_tandem/watch",
    NoParams,
    Effect.fnUntraced(function* (_, { client: { peer } }) {
      if (peer.halfDuplex) return yield* invalidParams("Watching needs a connection that stays open.")
      const sessions = yield* Sessions
      yield* Stream.runForEach(sessions.changes, (changes) =>
        Effect.andThen(peer.notify("_tandem/sessions", [listChanges(changes)]), peer.drained),
      )
      return {}
    }),
  ),

  sessionMethod("_tandem/locate", NoParams, (_, { sessionId }) =>
    answerFirst(Sessions.use((sessions) => sessions.locate(sessionId))),
  ),

  sessionMethod(READ, NoParams, (_, { client, sessionId }) => answerFirst(readSession(client, sessionId))),
]
