import { Effect, Schema } from "effect"
import { fileNeed } from "../agent/permissions/file-access.ts"
import { MAX_GLOB_FILES } from "../domain/limits.ts"
import { resolve, shorten } from "../domain/path.ts"
import { Disk } from "../services/disk.ts"
import { defineTool } from "../services/tool-runner.ts"
import { missingPath, nearPaths, suggestion } from "./files/missing-path.ts"
import { searchTree } from "./files/search-tree.ts"
import { visibleBelow } from "./files/visible-files.ts"
import { text } from "./parameters.ts"

export const glob = defineTool({
  name: "glob",
  description:
    "Lists the files that match a glob, less the ignored ones. A pattern without a slash matches names at any depth.",
  kind: "search",
  readOnly: true,
  input: Schema.Struct({
    pattern: text("Such as src/**/*.{ts,tsx}"),
    path: Schema.optionalKey(text("The folder to search")),
  }),
  title: ({ pattern, path }) => `Find ${pattern}${path ? ` in ${path}` : ""}`,
  needs: ({ path = "." }, place) => Effect.all([fileNeed("Read", place.resolve(path))]),
  run: Effect.fnUntraced(function* ({ pattern, path = "." }, call) {
    const root = call.resolve(path)
    if (!(yield* (yield* Disk).stat(root))) return yield* missingPath(root, call)
    const isVisible = yield* visibleBelow(root, pattern)
    const found: Array<string> = []
    yield* searchTree(root, ["--files"], (file) => {
      if (isVisible(file)) found.push(shorten(file, call.cwd))
      return found.length <= MAX_GLOB_FILES
    })
    if (found.length === 0) {
      const named = resolve(root, pattern)
      const near = /[*?[{!]/.test(pattern) ? [] : yield* nearPaths(named)
      return { text: `No files match.${suggestion(named, near, call)}` }
    }
    const note =
      found.length > MAX_GLOB_FILES ? `\n[Stopped at ${MAX_GLOB_FILES} files. Narrow the pattern or the path.]` : ""
    return { text: found.slice(0, MAX_GLOB_FILES).toSorted().join("\n") + note }
  }),
})
