/** Works out what a model accepts: from the settings, else its server, else the table, less what refusals have taught. */
import { DateTime, Effect } from "effect"
import { contextUsed, type Usage } from "../../domain/model/message.ts"
import type { Provider, Route } from "../../domain/model/provider.ts"
import type { Price } from "../../domain/settings/schema.ts"
import { Settings } from "../../services/settings.ts"
import { type Catalog, findListed, type ListedModel } from "./catalog.ts"
import { endpointOf, type EndpointServices } from "./endpoint.ts"
import { listModels, windowInOllama } from "./listing.ts"
import { TABLE } from "./model-table.ts"
import { lookUp, priceAt, type TableEntry } from "./prices.ts"
import { knownQuirks, type Quirks } from "./quirks.ts"

const ASSUMED_WINDOW = { messages: 200_000, chat: 128_000, responses: 128_000 }

export interface Traits extends Quirks {
  readonly window: number
  readonly windowFrom: "settings" | "server" | "table" | "assumption"
  readonly server: ListedModel["server"]
}

export type Lesson = Partial<Quirks> & { readonly window?: number }

export interface ModelTraits {
  /** The provider's models, asked for anew if the list is stale or lacks `id`. */
  readonly listOf: (
    provider: Provider,
    id?: string,
  ) => Effect.Effect<ReadonlyArray<ListedModel>, never, EndpointServices>
  readonly of: (route: Route) => Effect.Effect<Traits, never, EndpointServices>
  /** It holds until the process ends. */
  readonly learn: (route: Route, lesson: Lesson) => void
  readonly priceOf: (route: Route, usage: Usage) => Effect.Effect<Price | undefined, never, EndpointServices>
}

interface Facts {
  readonly quirks: Quirks
  readonly entry: TableEntry | undefined
}

const keyOf = ({ provider, id }: Route): string => `${provider.api} ${provider.baseUrl} ${id}`

export const makeTraits = (catalog: Catalog): ModelTraits => {
  const lessons = new Map<string, Lesson>()

  /** A step asks several times what holds for as long as the provider's settings do. */
  const facts = new WeakMap<Provider, Map<string, Facts>>()
  const factsOf = (route: Route): Facts => {
    const byId = facts.get(route.provider) ?? new Map<string, Facts>()
    const known = byId.get(route.id) ?? { quirks: knownQuirks(route), entry: lookUp(TABLE, route) }
    facts.set(route.provider, byId.set(route.id, known))
    return known
  }

  const listOf: ModelTraits["listOf"] = Effect.fnUntraced(function* (provider, id = "") {
    const services = yield* Effect.context<EndpointServices>()
    const ask = Effect.provideContext(Effect.flatMap(endpointOf(provider), listModels), services)
    return yield* catalog.consult(provider, id, ask)
  })

  const listing = Effect.fnUntraced(function* ({ provider, id }: Route) {
    const models = yield* listOf(provider, id)
    const listed = findListed(models, id)
    if (listed?.server !== "ollama" || listed.window !== undefined) return listed
    const loaded = { ...listed, window: yield* windowInOllama(yield* endpointOf(provider), listed.id) }
    yield* catalog.keep(provider, models.with(models.indexOf(listed), loaded))
    return loaded
  })

  const workOut: ModelTraits["of"] = Effect.fnUntraced(function* (route) {
    const { provider, id } = route
    const settings = yield* Settings
    const { cacheTtl } = yield* settings.latestUser
    const given = provider.entry?.models?.[id]
    // Only the Messages API says more of a model than its window.
    const listed =
      given?.contextWindow && provider.api !== "messages"
        ? findListed(yield* catalog.known(provider), id)
        : yield* Effect.orElseSucceed(listing(route), () => undefined)
    const server = listed?.server
    const { quirks: known, entry } = factsOf(route)
    const { window: refusedAbove, ...learnt } = lessons.get(keyOf(route)) ?? {}
    const windows = [
      ["settings", given?.contextWindow],
      ["server", listed?.window],
      ["table", server ? undefined : entry?.window],
    ] as const
    const [source, stated] = windows.find(([, size]) => size) ?? ["assumption", undefined]
    const believed = stated ?? ASSUMED_WINDOW[provider.api]
    // A local server may have been restarted with a larger window since it refused a request.
    const isNarrowed = refusedAbove !== undefined && refusedAbove < believed && !(server && source === "server")
    const window = isNarrowed ? refusedAbove : believed

    // Some servers count the longest possible reply against the window.
    const usualOutput = known.maxOutput && Math.min(listed?.maxOutput ?? known.maxOutput, Math.floor(window / 3))
    const maxOutput = given?.maxOutput ?? usualOutput
    return {
      ...known,
      thinking: listed?.thinking ?? known.thinking,
      efforts: listed?.efforts ?? known.efforts,
      pdfs: listed?.pdfs ?? (known.pdfs && !server),
      hourCache: cacheTtl === "1h",
      maxOutput,
      ...learnt,
      window,
      windowFrom: isNarrowed ? "server" : source,
      server,
    }
  })

  /** A step asks four times, and nothing but a lesson can change the answer within one round of the event loop. */
  let latest: { readonly route: Route; readonly traits: Traits } | undefined
  const of: ModelTraits["of"] = (route) =>
    Effect.suspend(() =>
      latest?.route.provider === route.provider && latest.route.id === route.id
        ? Effect.succeed(latest.traits)
        : Effect.map(workOut(route), (traits) => {
            latest = { route, traits }
            setImmediate(() => (latest = undefined))
            return traits
          }),
    )

  const priceOf: ModelTraits["priceOf"] = Effect.fnUntraced(function* (route, usage) {
    const entry = route.provider.howToStart ? undefined : factsOf(route).entry
    if (!entry) return undefined
    const { server, hourCache } = yield* of(route)
    const day = DateTime.formatIsoDateUtc(yield* DateTime.now)
    // What a hosted provider asks for a model says nothing of the same one on the user's machine.
    return server ? undefined : priceAt(entry, { day, inputTokens: contextUsed(usage), hourCache })
  })

  return {
    listOf,
    of,
    priceOf,
    learn: (route, lesson) => {
      lessons.set(keyOf(route), { ...lessons.get(keyOf(route)), ...lesson })
      latest = undefined
    },
  }
}
