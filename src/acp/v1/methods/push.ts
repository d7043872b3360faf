/** The extension methods with which a paired browser subscribes to notifications. It can speak only for its own device. */
import { Effect, Option, Schema } from "effect"
import { maybe } from "../../../domain/optional-fields.ts"
import { Subscription } from "../../../domain/push.ts"
import { CurrentDevice } from "../../../services/devices.ts"
import { Push, type PushError } from "../../../services/push.ts"
import { invalidParams } from "../../rpc/errors.ts"
import type { Answer } from "../../rpc/peer.ts"
import { NoParams } from "../params.ts"
import { connectionMethod, type Method } from "./dispatch.ts"

const forDevice = (use: (push: Push["Service"], device: string) => Effect.Effect<object, PushError>): Answer =>
  Effect.gen(function* () {
    const push = Option.getOrUndefined(yield* Effect.serviceOption(Push))
    const device = yield* CurrentDevice
    if (!push || device === undefined) return yield* invalidParams("Only a paired browser can be sent notifications.")
    return yield* Effect.mapError(use(push, device), ({ message }) => invalidParams(message))
  })

export const PUSH_METHODS: ReadonlyArray<Method> = [
  connectionMethod("_tandem/push_key", NoParams, () =>
    forDevice((push) => Effect.map(push.publicKey, (publicKey) => ({ publicKey }))),
  ),

  connectionMethod("_tandem/subscribe", Subscription, (subscription) =>
    forDevice((push, device) => Effect.as(push.subscribe(device, subscription), {})),
  ),

  connectionMethod("_tandem/unsubscribe", NoParams, () =>
    forDevice((push, device) => Effect.as(push.unsubscribe(device), {})),
  ),

  connectionMethod("_tandem/presence", Schema.Struct({ watching: maybe(Schema.String) }), ({ watching }, { client }) =>
    forDevice((push, device) => Effect.as(push.notePage(client.id, device, watching ?? undefined), {})),
  ),
]
