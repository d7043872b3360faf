import { Context, type Effect } from "effect"
import type { Decision, HookVerdict, Policy } from "../../domain/permissions/policy.ts"
import type { Need } from "../../domain/permissions/rules.ts"
import type { PermissionQuestion } from "../front-end.ts"
import { StoreError } from "../session-store.ts"
import { ToolError } from "../tool-error.ts"
import { Conversation } from "../turn/conversation.ts"
import { TurnConfig } from "../turn/turn-config.ts"

/** What a session's calls may do. */
export class Permissions extends Context.Service<
  Permissions,
  {
    /** As of now: the mode and the "always" answers can change in the middle of a turn. */
    readonly policy: Effect.Effect<Policy, never, TurnConfig>
    /** Fails if the policy refuses the needs outright. It asks nothing. */
    readonly refuseIfDenied: (
      needs: ReadonlyArray<Need>,
      hookSays?: HookVerdict,
    ) => Effect.Effect<Exclude<Decision, { _tag: "Deny" }>, ToolError, TurnConfig>
    /** Asks the user where the policy says to. Anything but a yes is a failure. */
    readonly authorise: (
      needs: ReadonlyArray<Need>,
      subject: Omit<PermissionQuestion, "choices">,
      hookSays?: HookVerdict,
    ) => Effect.Effect<void, ToolError | StoreError, Conversation | TurnConfig>
  }
>()("tandem/Permissions") {}
