/** `AGENTS.md` and `CLAUDE.md`, with their `@path` imports. */
import { Effect, Predicate } from "effect"
import { MAX_IMPORT_DEPTH } from "../../domain/limits.ts"
import { absolute, dirname, isInside, join } from "../../domain/path.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Warnings } from "../../services/session/warnings.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { decideRead } from "../permissions/file-access.ts"
import { readUserText } from "./user-text.ts"

const NAMES = ["AGENTS.md", "CLAUDE.md"]

const importsIn = (text: string): ReadonlyArray<string> =>
  [...text.replace(/(```|~~~)[^]*?(\1|$)|`[^`\n]*`/g, "").matchAll(/(?<=^|[\s(])@((?:\\ |\S)+)/g)].map(
    ([, path = ""]) => path.replaceAll("\\ ", " ").replace(/[.,;:!?)]+$/, ""),
  )

/** The instructions in one folder. `sent` holds the texts that the model has from elsewhere, and grows. */
export const instructionsIn = Effect.fnUntraced(function* (
  folder: string,
  sent: Set<string>,
): Effect.fn.Return<string, StoreError, Disk | Host | TurnServices> {
  const disk = yield* Disk
  const host = yield* Host
  const { settings } = yield* TurnConfig
  const warnings = yield* Warnings
  const boundary = yield* disk.realPath(folder === host.configDir ? folder : settings.projectRoot)
  const sections: Array<string> = []

  const include = Effect.fnUntraced(function* (
    path: string,
    depth: number,
  ): Effect.fn.Return<void, StoreError, Disk | TurnServices> {
    if ((yield* disk.stat(path))?.type !== "file") return
    const real = yield* disk.realPath(path)
    // People link their instructions in from elsewhere, but a cloned project must not pull in any file it likes.
    const isReachable = isInside(boundary, real) || (depth === 0 && real.endsWith(".md"))
    if (!isReachable || (yield* decideRead(path))._tag === "Deny") return
    const text = yield* readUserText(path).pipe(
      Effect.filterOrFail(Predicate.isString, () => ({ message: `${path} is not text.` })),
      Effect.map((content) => content.trim()),
      Effect.catch(({ message }) => Effect.as(warnings.once(`Instructions were skipped. ${message}`), undefined)),
    )
    if (!text || sent.has(text)) return
    sent.add(text)
    sections.push(`Instructions from ${path}:\n\n${text}`)
    for (const name of depth < MAX_IMPORT_DEPTH ? importsIn(text) : []) {
      yield* include(absolute(name, dirname(path), host.home), depth + 1)
    }
  })

  for (const name of NAMES) yield* include(join(folder, name), 0)
  return sections.join("\n\n")
})
