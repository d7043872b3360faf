/** `ModelClient` over the providers. All that makes a request is loaded only once a session is open. */
import { Context, Effect, Layer, Stream } from "effect"
import { modelOf, type Route, routeOf } from "../../domain/model/provider.ts"
import { Credentials } from "../../services/credentials.ts"
import { Host } from "../../services/host.ts"
import { ModelClient } from "../../services/model-client.ts"
import type { Platform } from "../../services/platform.ts"
import { Redactor } from "../../services/redactor.ts"
import { Settings } from "../../services/settings.ts"
import { once } from "../once.ts"
import { makeCatalog } from "./catalog.ts"
import { choicesOf, modelsOf } from "./choices.ts"
import { DEFAULT_MODEL } from "./providers.ts"

const make = Effect.gen(function* () {
  const credentials = yield* Credentials
  const settings = yield* Settings
  const services = Context.pick(Credentials, Host, Redactor, Settings)(yield* Effect.context<Platform>())
  const withServices = Effect.provideContext(services)
  const catalog = yield* makeCatalog
  const requests = yield* once(
    Effect.map(
      Effect.promise(() => import("./requests.ts")),
      ({ makeRequests }) => makeRequests(catalog),
    ),
  )

  const providers = settings.latestProviders
  const route = (model: string): Effect.Effect<Route> => Effect.map(providers, (all) => routeOf(model, all))

  const defaultModel = Effect.gen(function* () {
    const all = yield* providers
    for (const provider of yield* credentials.setUp) {
      if (provider === all[0] && !provider.entry?.models) break
      let offered = modelsOf(provider, yield* catalog.known(provider))
      if (offered.length === 0) offered = modelsOf(provider, yield* (yield* requests).traits.listOf(provider))
      const chosen = yield* credentials.modelChosenFor(provider)
      const id = (offered.find((model) => model.id === chosen) ?? offered[0])?.id
      if (id) return modelOf({ provider, id }, all)
    }
    return DEFAULT_MODEL
  })

  return ModelClient.of({
    stream: (request) =>
      Effect.gen(function* () {
        return (yield* requests).stream(yield* route(request.model), request)
      }).pipe(Stream.unwrap, Stream.provideContext(services)),
    contextWindow: Effect.fnUntraced(function* (model) {
      return (yield* (yield* requests).traits.of(yield* route(model))).window
    }, withServices),
    takesPdfs: Effect.fnUntraced(function* (model) {
      return (yield* (yield* requests).traits.of(yield* route(model))).pdfs
    }, withServices),
    priceOf: Effect.fnUntraced(function* (model, usage) {
      return yield* (yield* requests).traits.priceOf(yield* route(model), usage)
    }, withServices),
    providerOf: (model) => Effect.map(route(model), ({ provider }) => provider.name),
    canUse: credentials.canUse,
    warmUp: Effect.gen(function* () {
      const [provider = (yield* providers)[0]] = yield* credentials.setUp
      yield* (yield* requests).loadAdapter(provider.api)
    }),
    choices: withServices(Effect.flatMap(providers, (all) => choicesOf(all, catalog))),
    defaultModel: withServices(defaultModel),
  })
})

/** The built-in providers, and those in the user's settings. */
export const providerModels: Layer.Layer<ModelClient, never, Platform> = Layer.effect(ModelClient, make)
