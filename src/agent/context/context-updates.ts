/** Keeps the model up to date by appending to the conversation, never by rewriting what it was sent. */
import { DateTime, Effect } from "effect"
import type { SessionEvent } from "../../domain/session/events.ts"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import type { StoreError } from "../../services/session-store.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { catalogFacts } from "./catalog-facts.ts"
import { makeInstructionFacts } from "./instruction-facts.ts"
import { jobNews } from "./job-news.ts"
import { serverFacts } from "./mcp-facts.ts"
import { makeSettlePrefix } from "./prefix.ts"
import { makeProjectFacts } from "./project-facts.ts"

const PLAN_MODE =
  "Plan mode is on. Investigate, and change nothing. When you know what you would do, call propose with the plan, if you have that tool."

const AUTO_MODE =
  "Commands run in a sandbox. They can write only in the project and in a /tmp that your other tools do not see. The network is reached through HTTPS_PROXY, and of local servers only your own. A git command that writes must be in a call with nothing but git."

export interface ContextUpdates {
  /** Tells the model whatever it does not know yet. Each folder's instructions are read once. */
  readonly tellChanges: Effect.Effect<void, StoreError, AgentServices | TurnServices>
}

export const makeContextUpdates: Effect.Effect<ContextUpdates, never, Host | Redactor | TurnServices> = Effect.gen(
  function* () {
    const conversation = yield* Conversation
    const host = yield* Host
    const journal = yield* Journal
    const { redact } = yield* Redactor
    const session = yield* CurrentSession
    const { settings } = yield* TurnConfig
    const today = DateTime.formatIsoDate(
      DateTime.setZone(yield* DateTime.now, DateTime.zoneMakeOffset(host.utcOffsetMs())),
    )
    const others = settings.directories.map((folder) => `\nYou may also work in ${folder}.`).join("")
    const instructionFacts = makeInstructionFacts()
    const settlePrefix = makeSettlePrefix()
    const projectFacts = makeProjectFacts()

    const tellChanges = Effect.gen(function* () {
      const heldBack = yield* settlePrefix
      const instructions = yield* instructionFacts
      const told = [
        ...(yield* projectFacts),
        ...(yield* serverFacts(heldBack)),
        ...(yield* catalogFacts),
        ...instructions,
      ]
      const { facts } = conversation.transcript()
      /** An empty `text` says nothing, unless it takes back something said before. */
      const fact = (topic: string, text: string, retraction = ""): ReadonlyArray<SessionEvent> => {
        // It is compared with what was stored, so it must be as it would be stored.
        const current = redact(text).toWellFormed() || (facts.has(topic) ? retraction : undefined)
        return current === undefined || current === facts.get(topic) ? [] : [{ _tag: "Informed", topic, text: current }]
      }
      yield* conversation.record([
        ...fact("place", `The working folder is ${session.cwd}, on ${host.platform}.${others}\nToday is ${today}.`),
        ...fact(
          "mode",
          journal.state().options.mode === "plan" ? PLAN_MODE : "",
          "Plan mode is off. You may make changes.",
        ),
        ...fact(
          "sandbox",
          journal.state().options.mode === "auto" ? AUTO_MODE : "",
          "Commands no longer run in a sandbox.",
        ),
        ...told.flatMap(({ topic, text, retraction }) => fact(topic, text, retraction)),
        ...(yield* jobNews),
      ])
    })
    return { tellChanges }
  },
)
