/** What git has to do with the folders that a turn works in. */
import * as fs from "node:fs"
import { Effect } from "effect"
import { isInside } from "../../domain/path.ts"
import { Git, type Repository } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { baseFolder, makeBase } from "./git-base.ts"
import type { Root, Snapshot } from "./snapshot.ts"

/** A root's base lasts as long as its repository's index does. */
export interface BasedRoot extends Root {
  readonly repository?: Repository
}

/** Outer folders come first, and only they get a base. One inside another is walked only where that ignores it. */
export const rootsFor = Effect.fnUntraced(function* (
  paths: ReadonlyArray<string>,
  store: string,
  earlier: ReadonlyArray<BasedRoot>,
): Effect.fn.Return<ReadonlyArray<BasedRoot>, never, Git | Host> {
  const git = yield* Git
  const roots = [...new Set(paths)].toSorted((a, b) => a.length - b.length)
  return yield* Effect.forEach(
    roots,
    Effect.fnUntraced(function* (root) {
      if (roots.some((other) => other !== root && isInside(other, root))) return { path: root }
      const known = earlier.find(({ path }) => path === root)
      const isCurrent = known?.repository && known.base?.folder === baseFolder(store, root, known.repository)
      if (isCurrent && fs.existsSync(known.base.folder)) return known
      const repository = yield* git.repositoryOf(root, roots)
      if (!repository) return { path: root }
      const place = {
        folder: baseFolder(store, root, repository),
        root,
        top: repository.top,
        objects: repository.objects,
        roots,
      }
      // Without a base everything is copied, which is slower and no less safe.
      return { path: root, repository, base: yield* Effect.orElseSucceed(makeBase(place, repository), () => undefined) }
    }),
  )
})

/** The branch and the commit that the session's folder is on, in words. Undefined outside a repository. */
export const headOf = (
  root: string,
  { roots }: Pick<Snapshot, "roots">,
): Effect.Effect<string | undefined, never, Git> =>
  roots.some(({ path, base }) => base && isInside(path, root))
    ? Git.use((git) =>
        git.run({
          args: ["rev-parse", "HEAD", "--abbrev-ref", "HEAD"],
          cwd: root,
          roots: roots.map(({ path }) => path),
        }),
      ).pipe(
        Effect.match({
          onSuccess: (output) => {
            const [commit = "", branch] = new TextDecoder().decode(output).split("\n")
            return branch === "HEAD" ? commit.slice(0, 10) : `${branch} at ${commit.slice(0, 10)}`
          },
          onFailure: () => "no commit",
        }),
      )
    : Effect.undefined
