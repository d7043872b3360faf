/** What the policy makes of one file. */
import { Effect } from "effect"
import { resolve } from "../../domain/path.ts"
import { decide, type Decision, whyWithheld } from "../../domain/permissions/policy.ts"
import type { FileNeed } from "../../domain/permissions/rules.ts"
import type { Access } from "../../domain/shell/analysis.ts"
import { Disk } from "../../services/disk.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"

/** The need to read or edit a file. */
export const fileNeed = (access: Access, path: string): Effect.Effect<FileNeed, never, Disk> =>
  Disk.use((disk) => Effect.map(disk.realPath(path), (real) => ({ _tag: access, path: resolve(path), real })))

/** For a read that is no call of its own, and so cannot ask. */
export const decideRead = Effect.fnUntraced(function* (
  path: string,
): Effect.fn.Return<Decision, never, Disk | Permissions | TurnConfig> {
  return decide([yield* fileNeed("Read", path)], yield* (yield* Permissions).policy)
})

/** Whether the rules let the model be given a file, or its name, where nobody can be asked. */
export const mayTellOf = Effect.fnUntraced(function* (
  path: string,
): Effect.fn.Return<boolean, never, Disk | Permissions | TurnConfig> {
  const policy = yield* (yield* Permissions).policy
  const { deny, ask } = policy.rules
  return deny.length + ask.length === 0 || whyWithheld(yield* fileNeed("Read", path), policy) === undefined
})
