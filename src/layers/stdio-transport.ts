import { Effect, Layer, Stream } from "effect"
import { Transport } from "../services/transport.ts"
import { anyOf, streamTransport } from "./stream-transport.ts"

/**
 * Takes stdout for the protocol: whatever else writes there, such as a dependency's `console.log`, goes to
 * stderr. A signal or a closed stdout ends the input, as EOF does.
 */
export const stdioTransport: Layer.Layer<Transport> = Layer.effect(
  Transport,
  Effect.gen(function* () {
    const { stdin, stdout } = process
    const write = stdout.write.bind(stdout)
    yield* Effect.acquireRelease(
      Effect.sync(
        () =>
          (stdout.write = (...args) =>
            Reflect.apply(process.stderr.write.bind(process.stderr), undefined, args) === true),
      ),
      () => Effect.sync(() => (stdout.write = write)),
    )
    const transport = streamTransport(stdin, stdout, write)
    const stopped = Effect.race(anyOf(process, ["SIGTERM", "SIGINT", "SIGHUP"]), anyOf(stdout, ["error"]))
    return { ...transport, lines: Stream.interruptWhen(transport.lines, stopped) }
  }),
)
