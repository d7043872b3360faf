/** A result that is too long for the model is cut to its head and tail, and kept whole in a file that `read` may open. */
import { Effect } from "effect"
import { clamp } from "effect/Number"
import { digest } from "../../domain/digest.ts"
import { lineAt } from "../../domain/files/line-ends.ts"
import {
  MAX_RESULT_CHARS,
  MAX_SPILL_BYTES,
  MIN_RESULT_CHARS,
  RESULT_CHARS_PER_WINDOW_TOKEN,
} from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import { clip, head } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { CurrentSession, outputFolder } from "../../services/session/current-session.ts"

/** The most that one result may hold, for a model with this window. */
export const resultChars = (window: number): number =>
  clamp(Math.round(window * RESULT_CHARS_PER_WINDOW_TOKEN), { minimum: MIN_RESULT_CHARS, maximum: MAX_RESULT_CHARS })

const spill = Effect.fnUntraced(function* (text: string, maxChars: number) {
  const disk = yield* Disk
  const folder = outputFolder((yield* CurrentSession).folder)
  const kept = head(text, MAX_SPILL_BYTES)
  // Named by its content, so that the same result reads the same each time.
  const path = join(folder, `${digest(kept).slice(0, 16)}.txt`)
  const what = kept === text ? "All of it is" : `Its first ${MAX_SPILL_BYTES} characters are`
  const advice = yield* disk.makeFolder(folder).pipe(
    Effect.andThen(disk.writePrivate(path, kept)),
    Effect.as(`${what} in ${path} (${lineAt(kept, kept.length)} lines), for read or grep.`),
    Effect.orElseSucceed(() => "Ask for less at a time to see the rest."),
  )
  return clip(text, maxChars, advice)
})

/** `text` must have been redacted. */
export const fitResult = (text: string, maxChars: number): Effect.Effect<string, never, CurrentSession | Disk> =>
  text.length <= maxChars ? Effect.succeed(text) : spill(text, maxChars)
