/** The commands, skills and agents that a session in a folder would find, without a session. */
import { Effect } from "effect"
import { commandsOf } from "../../agent/commands/index.ts"
import { loadSkillCatalog } from "../../agent/context/skill-catalog.ts"
import type { CommandInfo, SkillCatalog } from "../../domain/catalog/skill-catalog.ts"
import type { Disk } from "../../services/disk.ts"
import type { Host } from "../../services/host.ts"
import { Settings } from "../../services/settings.ts"

export interface CatalogSurvey extends SkillCatalog {
  /** The slash commands, with Tandem's own. */
  readonly offered: ReadonlyArray<CommandInfo>
}

export const surveyCatalog = Effect.fnUntraced(function* (
  cwd: string,
): Effect.fn.Return<CatalogSurvey, never, Disk | Host | Settings> {
  const { projectRoot } = yield* Effect.orElseSucceed((yield* Settings).load(cwd), () => ({ projectRoot: cwd }))
  const catalog = yield* loadSkillCatalog(cwd, projectRoot)
  return { ...catalog, offered: commandsOf(catalog, []) }
})
