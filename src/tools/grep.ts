import { Effect, HashMap, Schema } from "effect"
import { decideRead, fileNeed } from "../agent/permissions/file-access.ts"
import { MAX_GREP_LINES } from "../domain/limits.ts"
import { join, shorten } from "../domain/path.ts"
import { oneLine } from "../domain/text.ts"
import { Disk } from "../services/disk.ts"
import { EditorFs } from "../services/editor-fs.ts"
import { EditorTimeouts } from "../services/editor-timeouts.ts"
import { Journal } from "../services/session/journal.ts"
import { defineTool, type ToolEffect, type ToolReturn } from "../services/tool-runner.ts"
import { missingPath } from "./files/missing-path.ts"
import { ripgrep } from "./files/ripgrep.ts"
import { searchTree } from "./files/search-tree.ts"
import { visibleBelow } from "./files/visible-files.ts"
import { amount, plainFlag, text } from "./parameters.ts"

const FORMAT = ["--null", "--with-filename", "--line-number", "--no-heading", "--no-context-separator", "--crlf"]
const SHORT_LINES = ["--max-columns=400", "--max-columns-preview", "--column"]

/** ripgrep's `LINE:COLUMN:TEXT` without the column, unless the line was cut and `read` needs it to reach the match. */
const shown = (hit: string): string => {
  const [start = "", line, column] = /^(\d+):(\d+):/.exec(hit) ?? []
  const text = hit.slice(start.length).replace(/\r$/, "")
  if (start === "") return text
  return `${line}:${text.replace(/ \[\.\.\. \d+ more match(es)?\]$/, `… [line cut; the first match is at byte ${column}]`)}`
}

interface Unsaved {
  /** By path, the text of each file that differs from the disk's. */
  readonly texts: ReadonlyMap<string, string>
  /** The files that the editor did not serve, which are searched as they were saved. */
  readonly unserved: ReadonlyArray<string>
}

const unsavedIn = Effect.fnUntraced(function* (paths: ReadonlyArray<string>): ToolReturn<Unsaved> {
  const files = yield* EditorFs
  const { fileMs } = yield* EditorTimeouts
  const texts = new Map<string, string>()
  const unserved = new Set(paths)
  const look = (path: string): ToolEffect<void> =>
    Effect.match(files.read(path), {
      onSuccess: (file) => {
        unserved.delete(path)
        if (file?.unsaved) texts.set(path, file.text)
      },
      onFailure: ({ holder }) => void (holder || unserved.delete(path)),
    })
  // An editor that has fallen silent is waited for once, not once for each file.
  yield* Effect.timeoutOption(Effect.forEach(paths, look, { concurrency: 8, discard: true }), fileMs)
  return { texts, unserved: [...unserved] }
})

/** The files that the session knows, less those that it may not read unasked. */
const knownFiles = (isVisible: (path: string) => boolean): ToolEffect<ReadonlyArray<string>> =>
  Journal.use(({ state }) =>
    Effect.filter([...HashMap.keys(state().files)].filter(isVisible), (path) =>
      Effect.map(decideRead(path), ({ _tag }) => _tag === "Allow"),
    ),
  )

const unservedNote = (names: ReadonlyArray<string>): string =>
  names.length === 0
    ? ""
    : `\n[Searched as saved, since the editor did not serve them: ${oneLine(names.join(", "), 500)}]`

/** Models search for a file's name when they want the file. */
const noMatches = Effect.fnUntraced(function* (pattern: string, root: string) {
  const path = join(root, pattern)
  const isAllowed = (yield* decideRead(path))._tag === "Allow"
  return isAllowed && (yield* (yield* Disk).stat(path))?.type === "file"
    ? `No matches. grep searches inside files. To see the file ${pattern}, use read.`
    : "No matches."
})

export const grep = defineTool({
  name: "grep",
  description: "Searches file contents with a ripgrep regular expression, leaving out ignored files.",
  kind: "search",
  readOnly: true,
  input: Schema.Struct({
    pattern: Schema.String,
    path: Schema.optionalKey(text("A file or folder")),
    glob: Schema.optionalKey(text("Only files that match, such as *.ts")),
    ignore_case: plainFlag,
    context: amount("Lines around each match"),
    files_only: plainFlag,
  }),
  title: ({ pattern, path }) => `Search for ${pattern}${path ? ` in ${path}` : ""}`,
  needs: ({ path = "." }, place) => Effect.all([fileNeed("Read", place.resolve(path))]),
  run: Effect.fnUntraced(function* (input, call) {
    const root = call.resolve(input.path ?? ".")
    const info = yield* (yield* Disk).stat(root)
    const isFolder = info?.type === "folder"
    const named = yield* unsavedIn(isFolder ? [] : [root])
    const isUnsaved = named.texts.has(root)
    if (!info && !isUnsaved) return yield* missingPath(root, call)
    const isVisible = yield* visibleBelow(root, input.glob, isUnsaved)
    const { texts: known, unserved } = isFolder ? yield* unsavedIn(yield* knownFiles(isVisible)) : named
    const args = [
      ...FORMAT,
      ...SHORT_LINES,
      ...(input.ignore_case ? ["--ignore-case"] : []),
      input.files_only ? "--max-count=1" : `--context=${input.context ?? 0}`,
      `--regexp=${input.pattern}`,
    ]

    const byFile = new Map<string, Array<string>>()
    let lines = 0
    const hasRoom = (): boolean => lines < MAX_GREP_LINES
    const add = (file: string, hit: string): boolean => {
      const name = shorten(file, call.cwd)
      const hits = byFile.get(name) ?? []
      if (!input.files_only) hits.push(shown(hit))
      byFile.set(name, hits)
      lines++
      return hasRoom()
    }
    const hitsIn = (take: (file: string, hit: string) => boolean) => (line: string) => {
      const at = line.indexOf("\0")
      return at < 0 || take(line.slice(0, at), line.slice(at + 1))
    }

    for (const [file, content] of known) {
      if (hasRoom() && isVisible(file))
        yield* ripgrep(
          [...args, "-"],
          hitsIn((_, hit) => add(file, hit)),
          content,
        )
    }
    const fromDisk = hitsIn((file, hit) => known.has(file) || !isVisible(file) || add(file, hit))
    if (!isUnsaved && hasRoom()) yield* searchTree(root, args, fromDisk)

    const found = [...byFile.keys()].toSorted().map((name) => [name, ...(byFile.get(name) ?? [])].join("\n"))
    const note = hasRoom() ? "" : `\n[Stopped after ${lines} lines. Narrow the pattern, the path or the glob.]`
    const answer = found.join(input.files_only ? "\n" : "\n\n") + note || (yield* noMatches(input.pattern, root))
    return { text: answer + unservedNote(unserved.map((path) => shorten(path, call.cwd))) }
  }),
})
