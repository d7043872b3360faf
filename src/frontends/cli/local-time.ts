import { DateTime } from "effect"

/** As in `2030-01-31 09:05`, in the zone that is `utcOffsetMs` ahead of UTC. */
export const localTime = (time: number | string, utcOffsetMs: number): string =>
  DateTime.formatIso(DateTime.add(DateTime.makeUnsafe(time), { milliseconds: utcOffsetMs }))
    .slice(0, 16)
    .replace("T", " ")
