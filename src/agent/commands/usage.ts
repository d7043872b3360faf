/** `/usage`: what fills the window, and what the session has cost. */
import { Effect } from "effect"
import { bullets, code } from "../../domain/markdown/format.ts"
import { grouped } from "../../domain/text.ts"
import { contextParts } from "../../domain/transcript/context-parts.ts"
import { Journal } from "../../services/session/journal.ts"
import { contextWindow } from "../model/context-size.ts"
import type { SlashCommand } from "./command.ts"

export const usage: SlashCommand = {
  name: "usage",
  description: "Show this session's tokens and cost",
  run: Effect.fnUntraced(function* () {
    const { options, usage: spent, cost, transcript } = (yield* Journal).state()
    const window = yield* contextWindow
    const parts = contextParts(transcript).map(({ what, tokens }) => `\n  - ${what}: about ${grouped(tokens)}`)
    const say = bullets([
      `Model: ${code(options.model)}`,
      `Context: ${grouped(transcript.tokens)} of ${grouped(window)} tokens (${Math.round((100 * transcript.tokens) / window)}%)${parts.join("")}`,
      `Input: ${grouped(spent.input)} tokens, plus ${grouped(spent.cacheRead)} read from the cache and ${grouped(spent.cacheWrite)} written to it`,
      `Output: ${grouped(spent.output)} tokens`,
      `Cost: ${cost === undefined ? "unknown, since a model's price is neither built in nor in the `prices` setting" : `$${cost.toFixed(4)}`}`,
    ])
    return { say }
  }),
}
