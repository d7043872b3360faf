/**
 * `AGENTS.md` and `CLAUDE.md`, with their `@path` imports. They bring in nothing that the rules for `read` hold back,
 * and a project's bring in nothing from outside it. The user is told of each file that is left out.
 */
import { Effect, Predicate } from "effect"
import { MAX_IMPORT_DEPTH, MAX_IMPORTED_BYTES, MAX_IMPORTS } from "../../domain/limits.ts"
import { absolute, dirname, isInside, join } from "../../domain/path.ts"
import { guardOf } from "../../domain/permissions/guarded.ts"
import { whyWithheld } from "../../domain/permissions/policy.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { Warnings } from "../../services/session/warnings.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { fileNeed } from "../permissions/file-access.ts"
import { readUserText } from "./user-text.ts"

const NAMES = ["AGENTS.md", "CLAUDE.md"]

const CODE = /(```|~~~)[^]*?(\1|$)|`[^`\n]*`/g
const IMPORT = /(?<=^|[\s(])@((?:\\ |\S){1,1024})/g

const importsIn = (text: string): ReadonlySet<string> =>
  new Set(
    Array.from(text.replace(CODE, "").matchAll(IMPORT), ([, path = ""]) =>
      path.replaceAll("\\ ", " ").replace(/(?<![.,;:!?)])[.,;:!?)]+$/, ""),
    ),
  )

/** The folder that instructions in `folder` may reach. The home folder is not the project of what lies below it. */
const boundaryOf = Effect.fnUntraced(function* (folder: string) {
  const disk = yield* Disk
  const host = yield* Host
  const project = yield* disk.realPath((yield* TurnConfig).settings.projectRoot)
  const standsAlone = folder === host.configDir || isInside(project, yield* disk.realPath(host.home))
  return standsAlone ? yield* disk.realPath(folder) : project
})

/** Why a file may not join the instructions of `folder`, if it may not. */
const objectionTo = Effect.fnUntraced(function* (path: string, folder: string, isImport: boolean) {
  const need = yield* fileNeed("Read", path)
  const policy = yield* (yield* Permissions).policy
  const boundary = yield* boundaryOf(folder)
  const isUsers = folder === (yield* Host).configDir
  // People link their own instructions in from their dotfiles.
  if (!isInside(boundary, need.real) && (isImport || !isUsers)) return `it is outside ${boundary}`
  if (!isUsers && guardOf(need, policy)) return "it is one of Tandem's own files"
  return whyWithheld(need, policy)
})

/** The instructions in one folder. `sent` holds the texts that the model has from elsewhere, and grows. */
export const instructionsIn = Effect.fnUntraced(function* (
  folder: string,
  sent: Set<string>,
): Effect.fn.Return<string, StoreError, Disk | Host | TurnServices> {
  const disk = yield* Disk
  const { home } = yield* Host
  const warnings = yield* Warnings
  const skip = (why: string): Effect.Effect<undefined, StoreError, TurnServices> =>
    Effect.as(warnings.once(`Instructions were skipped. ${why}`), undefined)
  const sections: Array<string> = []
  const seen = new Set<string>()
  const imported = { files: 0, bytes: 0 }

  const include = Effect.fnUntraced(function* (
    path: string,
    depth: number,
  ): Effect.fn.Return<void, StoreError, Disk | Host | TurnServices> {
    const info = seen.has(path) ? undefined : yield* disk.stat(path)
    if (info?.type !== "file") return
    seen.add(path)
    if (depth > 0 && ++imported.files > MAX_IMPORTS) {
      return yield* skip(`Those in ${folder} import more than ${MAX_IMPORTS} files.`)
    }
    const objection = yield* objectionTo(path, folder, depth > 0)
    if (objection) return yield* skip(`${path} was not sent to the model: ${objection}.`)
    if (depth > 0) {
      if (imported.bytes + info.size > MAX_IMPORTED_BYTES) {
        return yield* skip(`${path} would take the imports past ${MAX_IMPORTED_BYTES} bytes.`)
      }
      imported.bytes += info.size
    }
    const text = yield* readUserText(path).pipe(
      Effect.filterOrFail(Predicate.isString, () => ({ message: `${path} is not text.` })),
      Effect.map((content) => content.trim()),
      Effect.catch(({ message }) => skip(message)),
    )
    if (!text || sent.has(text)) return
    sent.add(text)
    sections.push(`Instructions from ${path}:\n\n${text}`)
    for (const name of depth < MAX_IMPORT_DEPTH ? importsIn(text) : []) {
      yield* include(absolute(name, dirname(path), home), depth + 1)
    }
  })

  for (const name of NAMES) yield* include(join(folder, name), 0)
  return sections.join("\n\n")
})
