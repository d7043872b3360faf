import { Context } from "effect"
import type { Policy } from "../../domain/permissions/policy.ts"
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
    readonly folders: Pick<Policy, "roots" | "readable" | "own">
  }
>()("tandem/TurnConfig") {}
