/** What a model charges: the settings' price, else the one that its client knows. An unknown price stays unknown. */
import { Effect } from "effect"
import type { Usage } from "../../domain/model/message.ts"
import type { Price } from "../../domain/settings/schema.ts"
import { ModelClient } from "../../services/model-client.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"

export const priceOf = Effect.fnUntraced(function* (
  model: string,
  usage: Usage,
): Effect.fn.Return<Price | undefined, never, ModelClient | TurnConfig> {
  const { prices } = (yield* TurnConfig).settings
  if (Object.hasOwn(prices, model)) return prices[model]
  return yield* (yield* ModelClient).priceOf?.(model, usage) ?? Effect.undefined
})
