/** Turns a prompt into what the model reads, holding back the files that a rule denies. */
import { Effect } from "effect"
import { isPdf } from "../../domain/files/pdf.ts"
import { textBlock, type UserBlock } from "../../domain/model/message.ts"
import { resolve } from "../../domain/path.ts"
import { type Mention, type Prompt, type PromptBlock, readings, toUserBlocks } from "../../domain/prompt.ts"
import { Disk, exists } from "../../services/disk.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Warnings } from "../../services/session/warnings.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { record } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { decideRead } from "../permissions/file-access.ts"
import { fitImages, pdfBlock } from "./media.ts"

const contentOf = Effect.fnUntraced(function* (block: PromptBlock, mention: Mention | undefined) {
  if (block.type === "resource" && "blob" in block.resource) {
    const name = mention?.path ?? block.resource.uri
    const bytes = Buffer.from(block.resource.blob, "base64")
    if (isPdf(bytes, name)) {
      return yield* Effect.match(pdfBlock(name, bytes), {
        onSuccess: (pdf) => [textBlock(`<attachment name=${JSON.stringify(name)}/>`), pdf],
        onFailure: ({ message }) => [textBlock(`[${message}]`)],
      })
    }
  }
  return yield* fitImages(toUserBlocks(block, mention))
})

const readBlock = Effect.fnUntraced(function* (block: PromptBlock) {
  const disk = yield* Disk
  const candidates = readings(block)
  const existing = yield* Effect.filter(candidates, ({ path }) => exists(disk, path))
  const mention = existing[0] ?? candidates[0]
  if (mention === undefined) return yield* contentOf(block, undefined)

  const path = resolve(mention.path)
  const decision = yield* decideRead(path)
  if (decision._tag === "Deny") {
    yield* (yield* Warnings).once(`${path} was not sent to the model: ${decision.why}.`)
    return [textBlock(`[${path} was left out: ${decision.why}.]`)]
  }
  yield* record({ _tag: "Saw", path })
  return yield* contentOf(block, mention)
})

/** Never empty: a model wants the user to speak last, and takes no blank text. */
export const readPrompt = (
  prompt: Prompt,
): Effect.Effect<ReadonlyArray<UserBlock>, StoreError, AgentServices | TurnServices> =>
  Effect.map(Effect.forEach(prompt, readBlock), (parts) => {
    const blocks = parts.flat()
    return blocks.length > 0 ? blocks : [textBlock("(empty message)")]
  })
