/** What a model is told of the skills and the agents. It hears of neither unless it has the tool to use them. */
import { Effect } from "effect"
import { describeAgents, describeSkills } from "../../domain/catalog/skill-catalog.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { type Fact, quotable } from "./fact.ts"

export const catalogFacts: Effect.Effect<ReadonlyArray<Fact>, never, Conversation | TurnConfig> = Effect.gen(
  function* () {
    const { skills, agents } = (yield* TurnConfig).catalog
    const { prefix } = (yield* Conversation).transcript()
    const has = (tool: string): boolean => prefix?.tools.some(({ name }) => name === tool) ?? false
    return [
      {
        topic: "skills",
        text: has("read") ? quotable(describeSkills(skills)) : "",
        retraction: "No skills are available now.",
      },
      {
        topic: "agents",
        text: has("task") ? quotable(describeAgents(agents)) : "",
        retraction: "The agents that were listed are gone.",
      },
    ]
  },
)
