/** The extension methods for a gateway's paired browsers. Any other process has no such methods. */
import { DateTime, Effect, Option, Schema } from "effect"
import { CurrentDevice, type Device, Devices } from "../../../services/devices.ts"
import type { DiskError } from "../../../services/disk.ts"
import { StoreError } from "../../../services/session-store.ts"
import { methodNotFound } from "../../rpc/errors.ts"
import { NoParams } from "../params.ts"
import type { DeviceInfo } from "../wire.ts"
import { connectionMethod, type Method } from "./dispatch.ts"

const gatewayMethod = <Params>(
  name: string,
  schema: Schema.Decoder<Params>,
  handle: (params: Params, devices: Devices["Service"]) => Effect.Effect<object, DiskError>,
): Method =>
  connectionMethod(
    name,
    schema,
    Effect.fnUntraced(function* (params) {
      const devices = yield* Effect.serviceOption(Devices)
      if (Option.isNone(devices)) return yield* methodNotFound(name)
      return yield* Effect.mapError(handle(params, devices.value), ({ message }) => new StoreError({ message }))
    }),
  )

const isoOf = (time: number): string => DateTime.formatIso(DateTime.makeUnsafe(time))

export const deviceInfoOf = ({ id, name, pairedAt, seenAt }: Device): DeviceInfo => ({
  id,
  name,
  pairedAt: isoOf(pairedAt),
  seenAt: seenAt === undefined ? null : isoOf(seenAt),
})

export const DEVICE_METHODS: ReadonlyArray<Method> = [
  gatewayMethod("_tandem/devices", NoParams, (_, { list }) =>
    Effect.all({ devices: Effect.map(list, (devices) => devices.map(deviceInfoOf)), current: CurrentDevice }),
  ),

  gatewayMethod("_tandem/sign_out", Schema.Struct({ id: Schema.String }), ({ id }, { signOut }) =>
    Effect.as(signOut(id), {}),
  ),
]
