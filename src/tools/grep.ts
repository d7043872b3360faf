import { Effect, HashMap, Schema } from "effect"
import { decideRead, fileNeed } from "../agent/permissions/file-access.ts"
import { MAX_GREP_LINES, MAX_RESULT_CHARS } from "../domain/limits.ts"
import { join, shorten } from "../domain/path.ts"
import { Disk } from "../services/disk.ts"
import { EditorFs } from "../services/editor-fs.ts"
import { Journal } from "../services/session/journal.ts"
import { defineTool, type ToolEffect } from "../services/tool-runner.ts"
import { amount, flag, text } from "./parameters.ts"
import { ripgrep, visibleBelow } from "./ripgrep.ts"

const FORMAT = ["--null", "--with-filename", "--line-number", "--no-heading", "--no-context-separator", "--crlf"]
const SHORT_LINES = ["--max-columns=400", "--max-columns-preview"]

/** The text of a file that ripgrep would see otherwise than `read` does. */
const hiddenText = (path: string): ToolEffect<string | undefined> =>
  EditorFs.use((files) => files.read(path)).pipe(
    Effect.catchIf(
      ({ unreachable }) => !unreachable,
      () => Effect.undefined,
    ),
    Effect.map((file) => (file?.unsaved ? file.text : undefined)),
  )

/** The hidden text of each file that the session knows. */
const knownTexts = (isVisible: (path: string) => boolean): ToolEffect<ReadonlyMap<string, string>> =>
  Effect.gen(function* () {
    const { files } = (yield* Journal).state()
    const texts = new Map<string, string>()
    const look = Effect.fnUntraced(function* (path: string) {
      if ((yield* decideRead(path))._tag !== "Allow") return
      const content = yield* hiddenText(path)
      if (content !== undefined) texts.set(path, content)
    })
    yield* Effect.forEach([...HashMap.keys(files)].filter(isVisible), look, { concurrency: 8 })
    return texts
  })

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
  description:
    "Searches file contents with a ripgrep regular expression, unsaved changes included and ignored files left out. Gives path:line:text.",
  kind: "search",
  readOnly: true,
  input: Schema.Struct({
    pattern: text("A regular expression"),
    path: Schema.optionalKey(text("A file or folder; by default the working folder")),
    glob: Schema.optionalKey(text("Only files that match, such as *.ts")),
    ignore_case: flag("Match either case"),
    context: amount("Lines to show around each match"),
    files_only: flag("List only the files"),
  }),
  title: ({ pattern, path }) => `Search for ${pattern}${path ? ` in ${path}` : ""}`,
  needs: ({ path = "." }, place) => Effect.all([fileNeed("Read", place.resolve(path))]),
  run: Effect.fnUntraced(function* (input, call) {
    const root = call.resolve(input.path ?? ".")
    const isFolder = (yield* (yield* Disk).stat(root))?.type === "folder"
    const own = isFolder ? undefined : yield* hiddenText(root)
    const isVisible = yield* visibleBelow(root, input.glob, own !== undefined)
    const known = isFolder
      ? yield* knownTexts(isVisible)
      : new Map(own !== undefined && isVisible(root) ? [[root, own]] : [])
    const args = [
      ...FORMAT,
      ...SHORT_LINES,
      ...(input.ignore_case ? ["--ignore-case"] : []),
      input.files_only ? "--max-count=1" : `--context=${input.context ?? 0}`,
      `--regexp=${input.pattern}`,
    ]

    const byFile = new Map<string, Array<string>>()
    let [lines, size] = [0, 0]
    const hasRoom = (): boolean => lines < MAX_GREP_LINES && size < MAX_RESULT_CHARS - 1000
    const add = (file: string, hit: string): boolean => {
      const name = shorten(file, call.cwd)
      const line = input.files_only ? name : `${name}:${hit.replace(/\r$/, "")}`
      byFile.set(name, [...(byFile.get(name) ?? []), line])
      lines++
      size += line.length + 1
      return hasRoom()
    }
    const hitsIn = (take: (file: string, hit: string) => boolean) => (line: string) => {
      const at = line.indexOf("\0")
      return at < 0 || take(line.slice(0, at), line.slice(at + 1))
    }

    for (const [file, content] of known) {
      if (hasRoom())
        yield* ripgrep(
          [...args, "-"],
          hitsIn((_, hit) => add(file, hit)),
          content,
        )
    }
    const fromDisk = hitsIn((file, hit) => known.has(file) || !isVisible(file) || add(file, hit))
    if (own === undefined && hasRoom()) yield* ripgrep([...args, "--", root], fromDisk)

    const found = [...byFile.keys()].toSorted().flatMap((name) => byFile.get(name) ?? [])
    const note = hasRoom() ? "" : `\n[Stopped after ${lines} lines. Narrow the pattern, the path or the glob.]`
    return { text: found.join("\n") + note || (yield* noMatches(input.pattern, root)) }
  }),
})
