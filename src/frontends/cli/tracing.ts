/** `TANDEM_OTLP_ENDPOINT`. The exporter is loaded only when it is set. */
import { Config, Effect, Option } from "effect"
import { type CliProgram, UsageError } from "./process.ts"

const endpoint = Config.option(Config.String("TANDEM_OTLP_ENDPOINT"))

/** Runs a program with its spans sent to the collector, if there is one. */
export const withTracing = Effect.fnUntraced(function* (
  program: CliProgram,
): Effect.fn.Return<number, { readonly message: string }> {
  const address = yield* endpoint
  if (Option.isNone(address)) return yield* Effect.withTracerEnabled(program, false)
  const url = URL.parse(address.value)
  // The address is not quoted, since it may hold a password.
  if (url === null || !/^https?:$/.test(url.protocol)) {
    return yield* new UsageError({
      message: "TANDEM_OTLP_ENDPOINT must be an http:// or https:// URL, such as http://127.0.0.1:4318.",
    })
  }
  const { otlpTracer } = yield* Effect.promise(() => import("./otlp.ts"))
  return yield* Effect.provide(program, otlpTracer(url))
})
