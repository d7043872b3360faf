/** A session's commands and skills, read from their files at each prompt. */
import { Context, Effect, Layer } from "effect"
import type { SkillCatalog } from "../../domain/skill-catalog.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { loadSkillCatalog } from "../context/skill-catalog.ts"
import { SessionSettings } from "./session-settings.ts"

export class Skills extends Context.Service<
  Skills,
  {
    readonly reload: Effect.Effect<SkillCatalog>
    /** As of the latest prompt, or read now if there has been none. */
    readonly latest: Effect.Effect<SkillCatalog>
  }
>()("tandem/Skills") {}

const make = Effect.gen(function* () {
  const { cwd } = yield* CurrentSession
  const settings = yield* SessionSettings
  const files = Context.pick(Disk, Host)(yield* Effect.context<Disk | Host>())
  let latest: SkillCatalog | undefined
  const reload = Effect.gen(function* () {
    latest = yield* Effect.provideContext(loadSkillCatalog(cwd, settings.projectRoot()), files)
    return latest
  })
  return Skills.of({ reload, latest: Effect.suspend(() => (latest ? Effect.succeed(latest) : reload)) })
})

export const skillFiles: Layer.Layer<Skills, never, CurrentSession | Disk | Host | SessionSettings> = Layer.effect(
  Skills,
  make,
)
