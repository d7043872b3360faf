import { Context } from "effect"
import type { Folders } from "../../domain/permissions/guarded.ts"
import type { SkillCatalog } from "../../domain/skill-catalog.ts"
import type { FrontEnd } from "../front-end.ts"
import type { Configuration } from "../settings.ts"

/** What is settled when a turn starts, and holds until it ends. */
export class TurnConfig extends Context.Service<
  TurnConfig,
  {
    readonly turnId: string
    readonly prompter: FrontEnd
    /** With the project's grants merged in, if the user trusts them. */
    readonly settings: Configuration
    readonly catalog: SkillCatalog
    readonly folders: Pick<Folders, "roots" | "readable" | "own">
  }
>()("tandem/TurnConfig") {}
