/** Keeps git from taking the files that the sandbox hides for new, changed or deleted. */
import * as fs from "node:fs"
import { Effect } from "effect"
import type { GitFolders } from "../../agent/permissions/git-folders.ts"
import { dirname, isInside, join, relative } from "../../domain/path.ts"
import type { Hidden } from "../../domain/sandbox/confinement.ts"
import { quoted } from "../../domain/shell/words.ts"
import { Git } from "../../services/git.ts"
import { pathsIn } from "../system/file-names.ts"
import { linkStats, makeFolders, orUndefined } from "../system/syscalls.ts"
import { placeOf } from "./places.ts"
import { keepSubstitute } from "./view.ts"

/** The repository's list of ignored files with the hidden ones added, since git cannot add or stash what it cannot read. */
export const excludesFor = (
  { top, common }: GitFolders,
  hidden: ReadonlyArray<string>,
  stateFolder: string,
): ReadonlyArray<Hidden> => {
  const patterns = hidden
    .filter((path) => isInside(top, path) && !path.includes("\n"))
    .map((path) => `/${relative(top, path).replace(/[*?[\\ ]/g, "\\$&")}\n`)
  const path = join(common, "info/exclude")
  if (patterns.length === 0 || linkStats(dirname(path))?.isSymbolicLink()) return []
  if (!linkStats(path))
    orUndefined(() => {
      makeFolders(dirname(path))
      fs.writeFileSync(path, "", { flag: "wx" })
    })
  const place = placeOf(path)
  if (place?.path !== path || !linkStats(path)?.isFile()) return []
  return [
    {
      ...place,
      substitute: keepSubstitute(stateFolder, "exclude", `${fs.readFileSync(path, "utf8")}\n${patterns.join("")}`),
    },
  ]
}

export interface Skipping {
  /** Unless this succeeds, the command must not run. */
  readonly before: string
  readonly after: string
}

/** An editor's own git may hold the index for a moment. */
const patiently = (line: string): string => `for try in {1..10}; do ${line} && exit; sleep 0.05; done; exit 1`

/**
 * Lines to run around a command, between which git takes the hidden files that it tracks for unchanged. Those are
 * listed in the repository meanwhile, so that if Tandem is killed, the next git command takes their flag off.
 */
export const skippingHidden = Effect.fnUntraced(function* (
  { top, own }: GitFolders,
  hidden: ReadonlyArray<string>,
  roots: ReadonlyArray<string>,
): Effect.fn.Return<Skipping | undefined, never, Git> {
  const git = yield* Git
  const inside = hidden.filter((path) => isInside(top, path))
  const asking = git.run({ args: ["--literal-pathspecs", "ls-files", "-z", "-v", "--", ...inside], cwd: top, roots })
  const listed = inside.length > 0 ? pathsIn(yield* Effect.orElseSucceed(asking, () => new Uint8Array())) : []
  const tracked = listed.flatMap((line) => (line.startsWith("H ") ? [line.slice(2)] : []))
  const listPath = join(own, "tandem-skipped")
  if (tracked.length === 0 && !linkStats(listPath)) return undefined

  const list = quoted([listPath])
  const inTop = quoted(["git", "-C", top, "-c", "core.hooksPath=/dev/null", "--literal-pathspecs"])
  // The command may have taken some of them out of the index.
  const stillTracked = `xargs -0 -r ${inTop} ls-files -z -- < ${list}`
  const mark = (flag: string): string => `${stillTracked} | ${inTop} update-index ${flag} -z --stdin`
  const record = tracked.length > 0 ? `printf '%s\\0' ${quoted(tracked)} >> ${list} || exit; ` : ""
  return {
    before: record + patiently(mark("--skip-worktree")),
    after: patiently(`${mark("--no-skip-worktree")} && rm -f ${list}`),
  }
})

/** For a line that cannot write the index, in which nothing can be flagged. */
export const falseChangesIn = (
  output: string,
  repositories: ReadonlyArray<GitFolders>,
  hidden: ReadonlyArray<string>,
): ReadonlyArray<string> => {
  const changed = Array.from(
    output.matchAll(/^(?: [MDT] |\t(?:modified|deleted|typechange): +)(.+)$/gm),
    ([, name = ""]) => name,
  )
  const isHidden = (name: string): boolean =>
    repositories.some(({ top }) => hidden.some((path) => isInside(path, join(top, name))))
  return changed.some(isHidden)
    ? ["git takes the files that the sandbox hides for changed. Run git in a call by itself for the true state."]
    : []
}
