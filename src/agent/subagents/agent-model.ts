/**
 * Which model an agent file means. An alias never leaves the session's provider, and a project's file sends nothing to
 * another provider without trust. Where the file is not followed, the user is told once.
 */
import { Effect } from "effect"
import type { Agent } from "../../domain/catalog/skill-catalog.ts"
import { digest } from "../../domain/digest.ts"
import { inProject } from "../../domain/worktree.ts"
import { ModelClient } from "../../services/model-client.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { Warnings } from "../../services/session/warnings.ts"
import type { ToolEffect, ToolReturn } from "../../services/tool-runner.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"

/** These are words of the agent files' format, whoever serves the model. */
const ALIAS = /^(sonnet|opus|haiku|fable)(?:plan|\[1m\])?$/i
const FAMILY = /sonnet|opus|haiku|fable/i

/** Undefined for the session's own. */
export const modelFor = Effect.fnUntraced(function* ({
  name,
  path,
  model,
  isProjects,
}: Agent): ToolReturn<string | undefined> {
  if (model === undefined) return undefined
  const client = yield* ModelClient
  const warnings = yield* Warnings
  const session = (yield* Journal).state().options.model
  const providerOf = (id: string): Effect.Effect<string | undefined> => client.providerOf?.(id) ?? Effect.undefined
  const own = yield* providerOf(session)
  const fallBack = (why: string): ToolEffect<undefined> =>
    Effect.as(warnings.once(`Agents that ask for the model ${model} run on ${session}: ${why}.`), undefined)

  const alias = ALIAS.exec(model)?.[1]?.toLowerCase()
  if (alias) {
    if (session.toLowerCase().includes(alias)) return undefined
    // A gateway that serves the session some other model may have none of this family.
    const choices = FAMILY.test(session) ? yield* client.choices : []
    const choice = choices.find(({ id, provider = own }) => provider === own && id.toLowerCase().includes(alias))
    return choice?.id ?? (yield* fallBack("its provider is not known to have one"))
  }

  const provider = yield* providerOf(model)
  if (provider === own) return model
  if (client.canUse && !(yield* client.canUse(model))) return yield* fallBack(`there is no key for ${provider}`)
  if (!isProjects) return model
  const { settings, obtainTrust } = yield* TurnConfig
  const { worktree } = yield* CurrentSession
  const places = [settings.projectRoot, path].map((place) => inProject(place, worktree))
  const isTrusted = yield* obtainTrust({
    digest: digest(JSON.stringify([...places, provider, model])),
    summary: `Send the work of the agent ${name} (${path}) to ${provider}, for the model ${model}`,
  })
  return isTrusted ? model : yield* fallBack(`a project needs your trust to send anything to ${provider}`)
})
