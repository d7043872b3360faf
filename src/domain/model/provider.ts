/** Who serves models, and which of them a model's id names. */
import { Schema } from "effect"
import { described } from "../optional-fields.ts"
import type { ModelChoice } from "../session/options.ts"

export const Api = Schema.Literals(["messages", "chat", "responses"])
export type Api = typeof Api.Type

const Tokens = Schema.Int.check(Schema.isGreaterThan(0))
const ModelEntry = Schema.Struct({
  contextWindow: described(Tokens, "How many tokens a request and its reply may hold"),
  maxOutput: described(Tokens, "How many tokens a reply may hold"),
})

/** A provider as the settings give it. An entry for a built-in one changes only what it names. */
export const ProviderEntry = Schema.Struct({
  api: described(Api, "The API that it speaks"),
  baseUrl: described(Schema.String, "Its address, with /v1 unless the API is messages"),
  apiKeyEnv: described(Schema.String, "The variable that holds its key"),
  headers: described(Schema.Record(Schema.String, Schema.String), "Sent with each request"),
  models: described(Schema.Record(Schema.String, ModelEntry), "Its models, by id"),
})
export type ProviderEntry = typeof ProviderEntry.Type

export interface Provider {
  readonly name: string
  readonly api: Api
  readonly baseUrl: string
  /** The variable or the setting that changes `baseUrl`. */
  readonly baseUrlSource: string
  readonly headers: Readonly<Record<string, string>>
  /** The first that is set holds its key. */
  readonly keyVariables: ReadonlyArray<string>
  readonly needsKey: boolean
  /** Where a user gets a key. */
  readonly keyPage?: string
  /** How to start it, if it is a server for the user's own machine. */
  readonly howToStart?: string
  /** Models to offer before it has been asked for its own list. The first is its default. */
  readonly suggested: ReadonlyArray<ModelChoice>
  /** Its entry in the settings. */
  readonly entry: ProviderEntry | undefined
  /** An id that starts with its name and a slash is its own. */
  readonly claimsPrefix: boolean
}

/** The first takes every id that no other claims. */
export type Providers = readonly [Provider, ...ReadonlyArray<Provider>]

export interface Route {
  readonly provider: Provider
  /** As the provider knows the model. */
  readonly id: string
}

export const routeOf = (model: string, providers: Providers): Route => {
  const provider = providers.find(({ name, claimsPrefix }) => claimsPrefix && model.startsWith(`${name}/`))
  return provider ? { provider, id: model.slice(provider.name.length + 1) } : { provider: providers[0], id: model }
}

/** The inverse of `routeOf`. */
export const modelOf = ({ provider, id }: Route, providers: Providers): string =>
  provider === providers[0] ? id : `${provider.name}/${id}`
