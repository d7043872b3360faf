/** A provider together with all that it takes to reach it. */
import { Effect, Redacted } from "effect"
import { MODEL_SILENCE_MS } from "../../domain/limits.ts"
import type { Provider } from "../../domain/model/provider.ts"
import { Credentials, howToLogIn } from "../../services/credentials.ts"
import { type Environment, Host } from "../../services/host.ts"
import { ModelError } from "../../services/model-client.ts"
import { Redactor } from "../../services/redactor.ts"
import { Settings } from "../../services/settings.ts"

export interface Endpoint {
  readonly provider: Provider
  /** With no slash at its end. */
  readonly baseUrl: string
  readonly headers: Readonly<Record<string, string>>
  /** For the proxy variables. */
  readonly env: Environment
  /** How long it may be silent. */
  readonly silenceMs: number
  readonly redact: (text: string) => string
}

export type EndpointServices = Credentials | Host | Redactor | Settings

export const fatal = ({ message }: { readonly message: string }): ModelError =>
  new ModelError({ reason: "fatal", message })

export const endpointOf = Effect.fnUntraced(function* (
  provider: Provider,
): Effect.fn.Return<Endpoint, ModelError, EndpointServices> {
  const { env, version } = yield* Host
  const { redact } = yield* Redactor
  const settings = yield* Settings
  const credentials = yield* Credentials
  const { name, api, baseUrl, baseUrlSource, needsKey } = provider

  const { modelSilenceSeconds } = yield* Effect.mapError(settings.user, fatal)
  const needsLogin = (why: string): ModelError =>
    new ModelError({ reason: "auth", message: `${why} ${howToLogIn(provider)}` })
  const credential = yield* Effect.mapError(credentials.keyFor(provider), ({ message }) => needsLogin(message))
  if (!credential && needsKey) {
    // A user with nothing set up has not chosen this provider, and is told of them all.
    if (provider === (yield* settings.latestProviders)[0]) yield* credentials.requireAny
    return yield* needsLogin(`There is no API key for ${name}.`)
  }
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl))
    return yield* fatal({
      message: `For ${name}, ${baseUrlSource} must be a URL that starts with http:// or https://.`,
    })

  const key = credential && Redacted.value(credential.key)
  const headers = {
    "user-agent": `tandem/${version}`,
    ...(key && { authorization: `Bearer ${key}` }),
    // Many servers of the Messages API know only this older header.
    ...(key &&
      api === "messages" &&
      credential.variable !== "ANTHROPIC_AUTH_TOKEN" &&
      new URL(baseUrl).hostname !== "api.anthropic.com" && { "x-api-key": key }),
    ...provider.headers,
  }
  const silenceMs = modelSilenceSeconds ? modelSilenceSeconds * 1000 : MODEL_SILENCE_MS
  return { provider, baseUrl: baseUrl.replace(/\/+$/, ""), headers, env, silenceMs, redact }
})
