/**
 * Windows and prices from `@pydantic/genai-prices`. The build replaces this module with the value of `TABLE`, so the
 * package itself is never loaded by a user.
 *
 * Only exact ids are kept. The package also matches by prefix, which would give a new model its forerunner's price.
 */
import { findProvider, type MatchLogic, type ModelInfo, type ModelPrice } from "@pydantic/genai-prices"
import type { Rate, Table, TableEntry } from "./prices.ts"

/** Our name for each provider, and the package's. */
const PROVIDERS = {
  anthropic: "anthropic",
  openai: "openai",
  gemini: "google",
  deepseek: "deepseek",
  openrouter: "openrouter",
  "api.groq.com": "groq",
  "api.mistral.ai": "mistral",
}

const idsIn = (match: MatchLogic): ReadonlyArray<string> => {
  if ("or" in match) return match.or.flatMap(idsIn)
  if ("equals" in match) return [match.equals]
  return "starts_with" in match ? [match.starts_with] : []
}

const ratesIn = (prices: ModelPrice, since: string): ReadonlyArray<Rate> => {
  const steps = typeof prices.input_mtok === "object" ? prices.input_mtok.tiers.map(({ start }) => start) : []
  return [0, ...steps].flatMap((above): ReadonlyArray<Rate> => {
    const at = (key: string): number | undefined => {
      const price = prices[key]
      return typeof price === "object"
        ? (price.tiers.findLast(({ start }) => start <= above)?.price ?? price.base)
        : price
    }
    const [input, output] = [at("input_mtok"), at("output_mtok")]
    if (input === undefined || output === undefined) return []
    const cacheWrite = at("cache_write_mtok") ?? input
    return [
      [
        since,
        above,
        input,
        output,
        at("cache_read_mtok") ?? input,
        cacheWrite,
        at("cache_write_1h_mtok") ?? cacheWrite,
      ],
    ]
  })
}

/** Where the price depends on the time of day, the later entry is the full one, and it wins. */
const entryOf = ({ context_window: window, prices }: ModelInfo): TableEntry => ({
  window,
  rates: (Array.isArray(prices) ? prices : [{ prices }]).flatMap(({ constraint, prices: given }) =>
    ratesIn(given, constraint?.type === "start_date" ? constraint.start_date : ""),
  ),
})

const modelsOf = (providerId: string): Table[string] => {
  const models = findProvider({ providerId })?.models ?? []
  const aliases = models.flatMap((model) => idsIn(model.match).map((id) => [id, model] as const))
  const named = [...aliases, ...models.map((model) => [model.id, model] as const)]
  return Object.fromEntries(named.map(([id, model]) => [id, entryOf(model)]))
}

export const TABLE: Table = Object.fromEntries(Object.entries(PROVIDERS).map(([name, id]) => [name, modelsOf(id)]))
