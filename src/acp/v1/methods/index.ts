/** Every method that a client can call. Those about the connection itself are here. `dispatch.ts` explains the kinds. */
import { Effect, Ref, Schema } from "effect"
import { Credentials } from "../../../services/credentials.ts"
import { invalidParams } from "../../rpc/errors.ts"
import { PING } from "../../sharing/holder-link.ts"
import { identifyClient, InitializeParams, introduceAgent, LOGIN_METHOD } from "../handshake.ts"
import { NoParams } from "../params.ts"
import { CHANGES_METHODS } from "./changes.ts"
import { COMPOSING_METHODS } from "./composing.ts"
import { DEVICE_METHODS } from "./devices.ts"
import { connectionMethod, handshakeMethod, type Method } from "./dispatch.ts"
import { FINDING_METHODS } from "./finding.ts"
import { completeFolder, FoldersParams } from "./folders.ts"
import { PUSH_METHODS } from "./push.ts"
import { SESSION_METHODS } from "./sessions.ts"
import { TURN_METHODS } from "./turns.ts"

export const METHODS: ReadonlyArray<Method> = [
  handshakeMethod(
    "initialize",
    InitializeParams,
    Effect.fnUntraced(function* (params, connection) {
      const client = yield* identifyClient(params, connection)
      yield* Ref.set(connection.client, client)
      return yield* introduceAgent(client)
    }),
  ),

  connectionMethod("authenticate", Schema.Struct({ methodId: Schema.String }), ({ methodId }) =>
    methodId === LOGIN_METHOD
      ? Credentials.use(({ requireAny }) => Effect.as(requireAny, {}))
      : Effect.fail(invalidParams(`There is no login method ${JSON.stringify(methodId)}.`)),
  ),

  connectionMethod("logout", NoParams, () => Credentials.use(({ logOut }) => Effect.as(logOut(), {}))),

  connectionMethod(PING, NoParams, () => Effect.succeed({})),

  connectionMethod("_tandem/folders", FoldersParams, completeFolder),

  ...SESSION_METHODS,
  ...TURN_METHODS,
  ...COMPOSING_METHODS,
  ...CHANGES_METHODS,
  ...FINDING_METHODS,
  ...PUSH_METHODS,
  ...DEVICE_METHODS,
]
