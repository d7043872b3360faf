/** Turns a prompt into what the model reads, holding back the files that a rule denies. */
import { Effect } from "effect"
import { textBlock, type UserBlock } from "../../domain/model/message.ts"
import { dirname, resolve } from "../../domain/path.ts"
import { decide } from "../../domain/permissions/policy.ts"
import { type Prompt, type PromptBlock, readings, toUserBlocks } from "../../domain/prompt.ts"
import { Disk } from "../../services/disk.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Turn } from "../../services/turn.ts"
import { fileNeed } from "../permissions/permissions.ts"

const readBlock = Effect.fnUntraced(function* (block: PromptBlock) {
  const [disk, turn] = [yield* Disk, yield* Turn]
  const candidates = readings(block)
  const existing = yield* Effect.filter(candidates, ({ path }) => Effect.map(disk.stat(path), Boolean))
  const mention = existing[0] ?? candidates[0]
  if (mention === undefined) return toUserBlocks(block, undefined)

  const path = resolve(mention.path)
  const decision = decide([yield* fileNeed("Read", path)], turn.policy())
  if (decision._tag === "Deny") {
    yield* turn.session.warnOnce(`${path} was not sent to the model: ${decision.why}.`)
    return [textBlock(`[${path} was left out: ${decision.why}.]`)]
  }
  turn.trail.folders.add(dirname(path))
  yield* turn.record([{ _tag: "Saw", path }])
  return toUserBlocks(block, mention)
})

export const readPrompt = (prompt: Prompt): Effect.Effect<ReadonlyArray<UserBlock>, StoreError, Disk | Turn> =>
  Effect.map(Effect.forEach(prompt, readBlock), (parts) => {
    const blocks = parts.flat()
    return blocks.length > 0 ? blocks : [textBlock("(empty message)")]
  })
