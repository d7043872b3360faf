/**
 * Holds a turn to its `TurnLimits`. Each request takes its step before it starts, so subagents that run at once and
 * summaries in several pieces cannot go past the count. A cost is known only afterwards, so it stops the next request.
 */
import { Context, Effect } from "effect"
import { NO_USAGE } from "../../domain/model/message.ts"
import { notice } from "../../domain/session/events.ts"
import { count } from "../../domain/text.ts"
import { type ModelClient, ModelError } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import { TurnLimits } from "../../services/turn-limits.ts"
import type { Conversation } from "../../services/turn/conversation.ts"
import type { TurnConfig } from "../../services/turn/turn-config.ts"
import { currentModel } from "./current-model.ts"
import { priceOf } from "./price.ts"

/** The user has been told why. */
export class OverBudget extends ModelError {}

type Check = Effect.Effect<void, OverBudget | StoreError, Conversation | Journal | ModelClient | TurnConfig>

interface TurnBudget {
  /** Fails unless the turn may make another request. */
  readonly check: Check
  /** The same, and counts the request. */
  readonly takeStep: Check
}

const UNLIMITED: TurnBudget = { check: Effect.void, takeStep: Effect.void }

export const Budget: Context.Reference<TurnBudget> = Context.Reference<TurnBudget>("tandem/Budget", {
  defaultValue: () => UNLIMITED,
})

const dollars = (amount: number): string => `$${Number(amount.toPrecision(4))}`

/** For the turn that starts now. */
export const makeBudget: Effect.Effect<TurnBudget, never, Journal> = Effect.gen(function* () {
  const { maxSteps = Infinity, maxCost = Infinity } = yield* TurnLimits
  if (maxSteps === Infinity && maxCost === Infinity) return UNLIMITED
  const journal = yield* Journal
  const told = new Set<string>()
  let steps = 0
  let spent = 0
  let counted = journal.events.length

  const whyNot = (unpricedModel: string | undefined): string | undefined => {
    for (const event of journal.events.slice(counted)) if (event._tag === "Metered") spent += event.cost ?? 0
    counted = journal.events.length
    if (unpricedModel !== undefined)
      return `--max-cost cannot be kept: the price of ${unpricedModel} is not known, so it was sent nothing. Give it one under "prices" in your settings, or use --max-steps.`
    if (spent >= maxCost) return `The turn was stopped by --max-cost ${maxCost}: it has cost ${dollars(spent)}.`
    return steps >= maxSteps
      ? `The turn was stopped by --max-steps: it has made ${count(steps, "request")} to the model.`
      : undefined
  }

  const admit = Effect.fnUntraced(function* (taken: number) {
    const { model } = yield* currentModel
    const isUnpriced = maxCost !== Infinity && (yield* priceOf(model, NO_USAGE)) === undefined
    const message = whyNot(isUnpriced ? model : undefined)
    if (message === undefined) return void (steps += taken)
    if (!told.has(message)) {
      told.add(message)
      yield* journal.append([notice("warning", message)])
    }
    return yield* new OverBudget({ reason: "fatal", message })
  })

  return { check: admit(0), takeStep: admit(1) }
})
