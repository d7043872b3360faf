import { Context, type Effect, type Stream } from "effect"
import type { Line } from "../domain/lines.ts"

/** One connection's lines. A broken connection ends `lines` and swallows what is sent. */
export class Transport extends Context.Service<
  Transport,
  {
    readonly lines: Stream.Stream<Line>
    /** Never waits. Whoever sends in bulk waits on `drained` between batches. */
    readonly send: (lines: ReadonlyArray<string>) => Effect.Effect<void>
    readonly drained: Effect.Effect<void>
    /** The other side only gets answers to what it sent, so it cannot be asked anything. */
    readonly halfDuplex: boolean
  }
>()("tandem/Transport") {}
