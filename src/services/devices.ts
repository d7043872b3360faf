import { Context, type Effect } from "effect"
import type { DiskError } from "./disk.ts"

/** A paired browser. Its times are in milliseconds since the epoch. */
export interface Device {
  readonly id: string
  /** Such as "Safari on iPhone". */
  readonly name: string
  readonly pairedAt: number
  /** When it last connected, if it has. */
  readonly seenAt: number | undefined
}

/** The browsers that are paired with a gateway. No other process has this service. */
export class Devices extends Context.Service<
  Devices,
  {
    /** The one that was paired last comes first. */
    readonly list: Effect.Effect<ReadonlyArray<Device>, DiskError>
    readonly isPaired: (id: string) => Effect.Effect<boolean, DiskError>
    /** The id of the device whose cookie holds `secret`. */
    readonly identify: (secret: string) => Effect.Effect<string | undefined, DiskError>
    /** Gives the new device's id. */
    readonly add: (secret: string, name: string) => Effect.Effect<string, DiskError>
    readonly markSeen: (id: string) => Effect.Effect<void>
    /** Says whether there was such a device. */
    readonly signOut: (id: string) => Effect.Effect<boolean, DiskError>
    /** Completes once the device has expired, or has been signed out by any process. */
    readonly untilSignedOut: (id: string) => Effect.Effect<void>
  }
>()("tandem/Devices") {}

/** The id of the device at the other end of a WebSocket. A client that sent the token, or an editor, has none. */
export const CurrentDevice = Context.Reference<string | undefined>("tandem/CurrentDevice", {
  defaultValue: () => undefined,
})
