/**
 * Sends spans to a collector, as OTLP's JSON over HTTP. They leave in batches from a fiber of their own, so no turn
 * waits for the collector, and spans that it does not take are dropped.
 */
import { ConfigProvider, Effect, Layer } from "effect"
import { FetchHttpClient, HttpClient } from "effect/http"
import { OtlpSerialization, OtlpTracer } from "effect/observability"
import { VERSION } from "../../layers/system/host.ts"
import { httpFetch } from "../../layers/system/http-fetch.ts"

/** How long the exit waits for the last batch to be taken. */
const FLUSH_MS = 500
/** How long a silent collector may hold a request. */
const STALL_MS = 10_000

/** As OpenTelemetry's own variable, the endpoint is the base. One that has the path already is taken as it is. */
const tracesUrl = (endpoint: URL): string => {
  const url = new URL(endpoint)
  url.pathname = url.pathname.replace(/(\/v1\/traces)?\/?$/, "/v1/traces")
  return url.href
}

/** The exporter retries failures but not defects, and retrying a collector that is down would hold up the exit. */
const withoutRetries = (client: HttpClient.HttpClient): HttpClient.HttpClient =>
  HttpClient.transformResponse(
    client,
    Effect.catchReason("HttpClientError", "TransportError", ({ cause }) => Effect.die(cause)),
  )

const client = Layer.effect(HttpClient.HttpClient, HttpClient.HttpClient.useSync(withoutRetries)).pipe(
  Layer.provide(FetchHttpClient.layer),
  Layer.provide(Layer.succeed(FetchHttpClient.Fetch, httpFetch(process.env, STALL_MS))),
)

/** The `OTEL_*` variables are meant for other programs, and a malformed one would stop this one. */
const noVariables = ConfigProvider.layer(ConfigProvider.fromUnknown({}))

export const otlpTracer = (endpoint: URL): Layer.Layer<never> =>
  OtlpTracer.layer({
    url: tracesUrl(endpoint),
    resource: { serviceName: "tandem", serviceVersion: VERSION },
    shutdownTimeout: FLUSH_MS,
  }).pipe(Layer.provide([client, OtlpSerialization.layerJson, noVariables]))
