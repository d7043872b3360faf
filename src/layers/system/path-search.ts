/** Searches `PATH` for what Tandem runs unasked. A folder that the model can write in is no place to find that. */
import { isAbsolute, isInside, join } from "../../domain/path.ts"
import { realPathOf, statOf } from "./syscalls.ts"

/** Undefined if the path does not exist, or is in the roots by either spelling. */
const realOutside = (path: string, roots: ReadonlyArray<string>): string | undefined => {
  const real = realPathOf(path)
  return real && !roots.some((root) => isInside(root, real) || isInside(root, path)) ? real : undefined
}

export const foldersOutside = (path: string = "", roots: ReadonlyArray<string>): ReadonlyArray<string> =>
  path.split(":").filter((folder) => isAbsolute(folder) && realOutside(folder, roots))

/** Its folder's links are resolved, and not its own, since some programs go by the name that they are run under. */
export const programOutside = (name: string, path: string, roots: ReadonlyArray<string>): string | undefined => {
  for (const folder of path.split(":").filter(isAbsolute)) {
    const real = statOf(join(folder, name))?.isFile() ? realOutside(folder, roots) : undefined
    if (real && realOutside(join(real, name), roots)) return join(real, name)
  }
  return undefined
}
