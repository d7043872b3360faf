/** What a client can do to a session without being attached to it. If another process holds it, that one is asked. */
import { Effect, type Scope } from "effect"
import type { HeldElsewhere } from "../../services/session-locks.ts"
import { Sessions } from "../../services/sessions.ts"
import type { RequestError } from "../rpc/errors.ts"
import type { Client } from "../v1/handshake.ts"
import { decodeParams, InSession } from "../v1/params.ts"
import type { AttachmentServices } from "./attachment.ts"
import { heldAttachment } from "./held-attachment.ts"
import { linkToHolder, retryWhileHolderDies } from "./holder-link.ts"

/** Asks a holder for a fork that nobody is attached to. */
export const COPY = "_session/copy"
export const READ = "_tandem/read"

type Outcome<A = unknown> = Effect.Effect<A, RequestError, AttachmentServices>

/** Runs `here`, unless the session is held elsewhere. Its holder is then sent the request `method`. */
const hereOrAtHolder = (
  client: Client,
  method: string,
  params: typeof InSession.Type & Readonly<Record<string, unknown>>,
  here: (
    sessions: Sessions["Service"],
  ) => Effect.Effect<unknown, RequestError | HeldElsewhere, AttachmentServices | Scope.Scope>,
): Outcome =>
  Sessions.use(here).pipe(
    Effect.catchTag("HeldElsewhere", (held) =>
      Effect.flatMap(linkToHolder(held, params.sessionId, client), (link) => link.request(method, params)),
    ),
    Effect.scoped,
    retryWhileHolderDies,
  )

export const removeSession = (client: Client, sessionId: string): Outcome =>
  hereOrAtHolder(client, "session/delete", { sessionId }, (sessions) => sessions.remove(sessionId))

export const retitleSession = (client: Client, sessionId: string, title: string): Outcome =>
  hereOrAtHolder(client, "session/set_title", { sessionId, title }, (sessions) => sessions.setTitle(sessionId, title))

/** Forks a session, and gives the fork's id. */
export const copySession = (
  client: Client,
  sessionId: string,
  options: { readonly cwd: string; readonly back: number },
): Outcome<typeof InSession.Type> =>
  hereOrAtHolder(client, COPY, { sessionId, ...options }, (sessions) =>
    Effect.map(sessions.fork(sessionId, options), (id) => ({ sessionId: id })),
  ).pipe(Effect.flatMap((result) => decodeParams(InSession, result)))

/** Replays a session to the client, and lets go of it. Its folder need not exist. */
export const readSession = (client: Client, sessionId: string): Outcome =>
  hereOrAtHolder(
    client,
    READ,
    { sessionId },
    Effect.fnUntraced(function* (sessions) {
      const { cwd } = yield* sessions.locate(sessionId)
      const setup = { from: client.id, cwd, directories: [], servers: [], warnings: [] }
      const session = yield* sessions.open(sessionId, setup, true)
      return (yield* heldAttachment(session, client, "replay")).greeting
    }),
  )
