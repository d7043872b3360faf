import { Context, type Effect } from "effect"
import type { SkillCatalog } from "../../domain/catalog/skill-catalog.ts"
import type { Folders } from "../../domain/permissions/guarded.ts"
import type { FrontEnd } from "../front-end.ts"
import type { StoreError } from "../session-store.ts"
import type { Configuration } from "../settings.ts"
import type { Conversation } from "./conversation.ts"

/** Something that a project's file asks for in the middle of a turn. */
export interface TrustRequest {
  /** Trust lasts until this changes. */
  readonly digest: string
  readonly summary: string
}

/** What is settled when a turn starts, and holds until it ends. */
export class TurnConfig extends Context.Service<
  TurnConfig,
  {
    readonly turnId: string
    readonly prompter: FrontEnd
    /** With the project's grants merged in, if the user trusts them. */
    readonly settings: Configuration
    readonly catalog: SkillCatalog
    /** Asks, unless the user has answered before. */
    readonly obtainTrust: (request: TrustRequest) => Effect.Effect<boolean, StoreError, Conversation>
    readonly folders: Pick<Folders, "roots" | "readable" | "own">
  }
>()("tandem/TurnConfig") {}
