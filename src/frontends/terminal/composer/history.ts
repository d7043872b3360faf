/**
 * The prompts of earlier runs, with secrets blanked. Each is a private file of its own, named by its time, so terminals
 * that run at once need no lock and cannot undo each other's writes. A history that cannot be kept stops nothing.
 */
import { Clock, Effect, Option, Schema } from "effect"
import { digest } from "../../../domain/digest.ts"
import { MAX_HISTORY_PROMPT_CHARS, MAX_HISTORY_PROMPTS } from "../../../domain/limits.ts"
import { join } from "../../../domain/path.ts"
import { Disk, textOrEmpty } from "../../../services/disk.ts"
import { Host } from "../../../services/host.ts"
import { Redactor } from "../../../services/redactor.ts"
import type { Draft } from "./draft.ts"

export interface History {
  /** The latest first. */
  readonly latest: (max: number) => Effect.Effect<ReadonlyArray<Draft>>
  readonly add: (draft: Draft) => Effect.Effect<void>
}

const decode = Schema.decodeUnknownOption(
  Schema.fromJsonString(Schema.Struct({ text: Schema.String, isShell: Schema.Boolean })),
)

/** JSON may spell a character with six. */
const MAX_FILE_BYTES = 7 * MAX_HISTORY_PROMPT_CHARS
const TIME_DIGITS = 15

export const openHistory: Effect.Effect<History, never, Disk | Host | Redactor> = Effect.gen(function* () {
  const disk = yield* Disk
  const { redact } = yield* Redactor
  const folder = join((yield* Host).dataDir, "history")
  const names = Effect.map(disk.list(folder), (all) => all.filter((name) => name.endsWith(".json")).toReversed())
  let lastTime = 0

  const read = (name: string): Effect.Effect<ReadonlyArray<Draft>> =>
    Effect.map(textOrEmpty(disk, join(folder, name), MAX_FILE_BYTES), (text) => Option.toArray(decode(text)))

  return {
    latest: Effect.fnUntraced(function* (max) {
      return (yield* Effect.forEach((yield* names).slice(0, max), read)).flat()
    }),
    add: Effect.fnUntraced(
      function* ({ text, isShell }) {
        if (text.length > MAX_HISTORY_PROMPT_CHARS) return
        const content = JSON.stringify({ text: redact(text), isShell })
        const ending = `-${digest(content)}.json`
        const earlier = yield* names
        lastTime = Math.max(lastTime + 1, yield* Clock.currentTimeMillis)
        const name = String(lastTime).padStart(TIME_DIGITS, "0") + ending
        yield* disk.writePrivate(join(folder, name), content)
        const outdated = earlier.filter(
          (other, index) => other !== name && (other.endsWith(ending) || index >= MAX_HISTORY_PROMPTS - 1),
        )
        yield* Effect.forEach(outdated, (other) => disk.remove(join(folder, other)))
      },
      (adding) => Effect.ignore(adding),
    ),
  }
})
