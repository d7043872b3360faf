/** A session's commands, skills and agents, read from their files at each prompt. */
import { Context, Effect, Layer, Semaphore } from "effect"
import type { SkillCatalog } from "../../domain/catalog/skill-catalog.ts"
import { Disk } from "../../services/disk.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { Host } from "../../services/host.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import type { TurnConfig } from "../../services/turn/turn-config.ts"
import { loadSkillCatalog } from "../context/skill-catalog.ts"
import { Trust } from "../permissions/trust.ts"
import { SessionSettings } from "./session-settings.ts"

export class Skills extends Context.Service<
  Skills,
  {
    readonly reload: Effect.Effect<SkillCatalog>
    /** As of the latest prompt, or read now if there has been none. */
    readonly latest: Effect.Effect<SkillCatalog>
    readonly obtainTrust: (prompter: FrontEnd) => TurnConfig["Service"]["obtainTrust"]
  }
>()("tandem/Skills") {}

const NO_GRANTS = { owner: "project", allow: [], servers: [], directories: [], hooks: [], mode: undefined } as const

const make = Effect.gen(function* () {
  const { cwd } = yield* CurrentSession
  const settings = yield* SessionSettings
  const trust = yield* Trust
  // Subagents that start together must not each put the same question.
  const asking = yield* Semaphore.make(1)
  const files = Context.pick(Disk, Host)(yield* Effect.context<Disk | Host>())
  let latest: SkillCatalog | undefined
  const reload = Effect.gen(function* () {
    latest = yield* Effect.provideContext(loadSkillCatalog(cwd, settings.projectRoot()), files)
    return latest
  })
  return Skills.of({
    reload,
    latest: Effect.suspend(() => (latest ? Effect.succeed(latest) : reload)),
    obtainTrust: (prompter) => (request) =>
      asking.withPermits(1)(trust.obtain({ ...NO_GRANTS, ...request, widestDigest: request.digest }, prompter)),
  })
})

export const skillFiles: Layer.Layer<Skills, never, CurrentSession | Disk | Host | SessionSettings | Trust> =
  Layer.effect(Skills, make)
