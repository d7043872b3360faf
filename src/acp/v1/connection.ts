/** The agent's side of one ACP connection: it hands each message to its entry in `methods/index.ts`. */
import { Effect, FiberSet, Ref, type Scope } from "effect"
import { uniqueHex } from "../../domain/random.ts"
import type { Transport } from "../../services/transport.ts"
import { methodNotFound } from "../rpc/errors.ts"
import { makeKeyedQueue } from "../rpc/keyed-queue.ts"
import { GRACE_MS, type Handlers, makePeer } from "../rpc/peer.ts"
import { makeAttachments } from "../sharing/attachments.ts"
import type { Client, Role } from "./handshake.ts"
import type { Connection, ConnectionServices } from "./methods/dispatch.ts"
import { METHODS } from "./methods/index.ts"

export type { ConnectionServices }

const methods = new Map(METHODS.map((method) => [method.name, method]))

/** Serves one client until its input ends. */
export const serveConnection = Effect.fnUntraced(function* (
  role: Role,
): Effect.fn.Return<void, never, ConnectionServices | Scope.Scope | Transport> {
  const connection: Connection = {
    role,
    peer: yield* makePeer,
    defaultId: yield* uniqueHex(16),
    client: yield* Ref.make<Client | undefined>(undefined),
    attachments: yield* makeAttachments,
    inOrder: makeKeyedQueue(),
  }
  const notifications = yield* FiberSet.make()

  const handlers: Handlers<ConnectionServices> = {
    request: (call) => methods.get(call.method)?.request?.(call, connection) ?? methodNotFound(call.method),
    notification: (name, params) =>
      Effect.matchEffect(methods.get(name)?.notification?.(params, connection) ?? methodNotFound(name), {
        onSuccess: (work) => Effect.asVoid(FiberSet.run(notifications, Effect.ignore(work))),
        onFailure: () => Effect.logWarning(`Ignored the notification ${JSON.stringify(name)}.`),
      }),
  }
  yield* connection.peer.serve(handlers, role === "owner" ? GRACE_MS : 0)
}, Effect.scoped)
