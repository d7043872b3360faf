/** Looks a model up in the table of windows and prices. */
import type { Route } from "../../domain/model/provider.ts"
import type { Price } from "../../domain/settings/schema.ts"

/** It holds from a day on, for a request of more than `above` tokens. Prices are US dollars for a million. */
export type Rate = readonly [
  since: string,
  above: number,
  input: number,
  output: number,
  cacheRead: number,
  cacheWrite: number,
  hourCacheWrite: number,
]

export interface TableEntry {
  readonly window: number | undefined
  /** The last that holds counts. */
  readonly rates: ReadonlyArray<Rate>
}

/** By a provider's name or host, and then by a model's id. */
export type Table = Readonly<Record<string, Readonly<Record<string, TableEntry>>>>

/** A provider that the table lacks is taken for a gateway to these. */
const MAKERS = ["anthropic", "openai", "gemini", "deepseek", "openrouter"]

export const lookUp = (table: Table, { provider: { name, baseUrl }, id }: Route): TableEntry | undefined => {
  const own = [URL.parse(baseUrl)?.hostname ?? "", name].filter((key) => Object.hasOwn(table, key))
  const ids = [id, id.replace(/-(\d{8}|\d{4}-\d\d-\d\d|latest)$/, "")]
  return (own.length > 0 ? own : MAKERS)
    .flatMap((key) => ids.map((one) => (Object.hasOwn(table[key] ?? {}, one) ? table[key]?.[one] : undefined)))
    .find(Boolean)
}

export interface PriceQuery {
  /** As `YYYY-MM-DD`. */
  readonly day: string
  readonly inputTokens: number
  readonly hourCache: boolean
}

export const priceAt = ({ rates }: TableEntry, { day, inputTokens, hourCache }: PriceQuery): Price | undefined => {
  const rate = rates.findLast(([since, above]) => since <= day && (above === 0 || inputTokens > above))
  if (!rate) return undefined
  const [, , input, output, cacheRead, cacheWrite, hourCacheWrite] = rate
  return { input, output, cacheRead, cacheWrite: hourCache ? hourCacheWrite : cacheWrite }
}
