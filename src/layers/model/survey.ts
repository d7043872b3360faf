/** Asks providers what they have, for `login`, `models` and `doctor`. Nothing else looks for servers on this machine. */
import { Effect, Result, Stream } from "effect"
import { textBlock } from "../../domain/model/message.ts"
import type { Provider, Route } from "../../domain/model/provider.ts"
import type { Price } from "../../domain/settings/schema.ts"
import { ModelError } from "../../services/model-client.ts"
import { Settings } from "../../services/settings.ts"
import { type ListedModel, makeCatalog } from "./catalog.ts"
import { endpointOf, type EndpointServices } from "./endpoint.ts"
import { askForJson } from "./exchange.ts"
import { listModels } from "./listing.ts"
import { TABLE } from "./model-table.ts"
import { lookUp, priceAt } from "./prices.ts"
import { makeRequests } from "./requests.ts"

const ANSWER_MS = 10_000
const SEARCH_MS = 2000

/** Their lists are public, so only this path shows whether the key is good. */
const KEY_PATHS: Readonly<Record<string, string>> = { openrouter: "/key" }

export interface Found {
  readonly provider: Provider
  readonly models: ReadonlyArray<ListedModel>
}

const within =
  (millis: number, { name }: Provider) =>
  <A, R>(asking: Effect.Effect<A, ModelError, R>): Effect.Effect<A, ModelError, R> =>
    Effect.timeoutOrElse(asking, {
      duration: millis,
      orElse: () => new ModelError({ reason: "transient", message: `The provider ${name} did not answer in time.` }),
    })

export const makeSurvey = Effect.gen(function* () {
  const settings = yield* Settings
  const catalog = yield* makeCatalog
  const { traits, stream } = makeRequests(catalog)

  /** The list is kept, so that sessions offer it. */
  const list = (provider: Provider, millis = ANSWER_MS): Effect.Effect<Found["models"], ModelError, EndpointServices> =>
    endpointOf(provider).pipe(
      Effect.flatMap(listModels),
      within(millis, provider),
      Effect.tap((models) => catalog.keep(provider, models)),
    )

  const localServers = Effect.gen(function* () {
    const local = (yield* settings.latestProviders).filter(({ howToStart, claimsPrefix }) => howToStart && claimsPrefix)
    const answers = yield* Effect.forEach(
      local,
      (provider) => Effect.result(Effect.map(list(provider, SEARCH_MS), (models): Found => ({ provider, models }))),
      { concurrency: "unbounded" },
    )
    return answers.filter(Result.isSuccess).map(({ success }) => success)
  })

  const checkKey = Effect.fnUntraced(function* (provider: Provider) {
    if (!Object.hasOwn(KEY_PATHS, provider.name)) return
    const endpoint = yield* endpointOf(provider)
    const asking = askForJson(endpoint, { url: endpoint.baseUrl + KEY_PATHS[provider.name] })
    yield* Effect.catchIf(
      within(ANSWER_MS, provider)(asking),
      ({ reason }) => reason !== "auth",
      () => Effect.void,
    )
  })

  /** Asks for the shortest reply that the API allows. */
  const tryModel = (route: Route): Effect.Effect<void, ModelError, EndpointServices> => {
    traits.learn(route, { maxOutput: route.provider.api === "responses" ? 16 : 1, thinking: "none" })
    const messages = [{ role: "user", content: [textBlock("Hi")] }] as const
    const request = { model: route.id, effort: "default", system: "Answer.", tools: [], messages } as const
    return within(ANSWER_MS, route.provider)(Stream.runDrain(stream(route, request)))
  }

  /** What is known of a model without loading it. */
  const factsOf = (route: Route, listed: ListedModel | undefined, day: string): { window?: number; price?: Price } => {
    const entry = listed?.server || route.provider.howToStart ? undefined : lookUp(TABLE, route)
    return {
      window: route.provider.entry?.models?.[route.id]?.contextWindow ?? listed?.window ?? entry?.window,
      price: entry && priceAt(entry, { day, inputTokens: 0, hourCache: false }),
    }
  }

  return { list, known: catalog.known, localServers, checkKey, tryModel, factsOf, traitsOf: traits.of }
})

export type Survey = Effect.Success<typeof makeSurvey>
