import { Effect } from "effect"
import { Options } from "../../domain/session/options.ts"
import { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"

/** Changes some of the session's options, in or out of a turn. */
export const configure = Effect.fnUntraced(function* (
  change: Partial<Options>,
): Effect.fn.Return<void, StoreError, Journal> {
  const journal = yield* Journal
  const { options: now, isModelProvisional } = journal.state()
  const provisional = (isModelProvisional && change.model === undefined) || undefined
  const { mode = now.mode, model = now.model, effort = now.effort } = change
  yield* journal.append([
    { _tag: "Configured", options: { mode, model, effort }, modeChanged: change.mode !== undefined, provisional },
  ])
})
