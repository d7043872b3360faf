/**
 * Takes stdout for the protocol: whatever else writes there, such as a dependency's `console.log`, goes to
 * stderr. That is for good, since the client reads until the process ends. A signal or a closed stdout ends the
 * input, as EOF does.
 */
import { Writable } from "node:stream"
import { Effect, Layer, Stream } from "effect"
import { Transport } from "../../services/transport.ts"
import { anyOf } from "../system/emitter.ts"
import { streamTransport } from "./stream.ts"

export const stdioTransport: Layer.Layer<Transport> = Layer.sync(Transport, () => {
  const { stdin, stdout, stderr } = process
  stdout.write = stderr.write.bind(stderr)
  const transport = streamTransport(stdin, stdout, Writable.prototype.write.bind(stdout))
  const stopped = Effect.race(anyOf(process, ["SIGTERM", "SIGINT", "SIGHUP"]), anyOf(stdout, ["error"]))
  // An open stdin would keep the process alive after a signal.
  const release = Effect.sync(() => stdin.destroy())
  return { ...transport, lines: transport.lines.pipe(Stream.interruptWhen(stopped), Stream.ensuring(release)) }
})
