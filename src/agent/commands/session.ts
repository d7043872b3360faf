/** The small commands about the session itself. */
import { Effect } from "effect"
import { bullets, code } from "../../domain/markdown/format.ts"
import { textBlock } from "../../domain/model/message.ts"
import { grouped } from "../../domain/text.ts"
import { contextParts } from "../../domain/transcript/context-parts.ts"
import { Journal } from "../../services/session/journal.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { makeContextUpdates } from "../context/context-updates.ts"
import { compact } from "../model/compaction.ts"
import { contextWindow } from "../model/context-size.ts"
import type { SlashCommand } from "./command.ts"

export const compactNow: SlashCommand = {
  name: "compact",
  description: "Replace the model's history with a summary",
  hint: "what the summary should keep",
  run: Effect.fnUntraced(function* (focus) {
    if ((yield* Conversation).transcript().history === undefined) return { say: "There is nothing to compact yet." }
    yield* compact({ focus }, (yield* makeContextUpdates).tellChanges)
    return { say: "Compacted. The model goes on from a summary; you still see everything." }
  }),
}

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

const INIT = `Write an AGENTS.md at the root of this project, for coding agents that will work here. If there is one, improve it instead.
Look first: the README, the build and CI configuration, any other instruction files, and some of the code.
Include only what is true and not obvious: the commands to build, lint and test (and to run one test), how the code is laid out, and the conventions that a newcomer would get wrong. Keep it under 60 lines.`

export const init: SlashCommand = {
  name: "init",
  description: "Write an AGENTS.md for this project",
  run: () => Effect.succeed({ tell: [textBlock(INIT)] }),
}
