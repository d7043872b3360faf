/** Path arithmetic. Nothing here touches the disk. */
import { basename, dirname, isAbsolute, normalize, relative, resolve } from "node:path/posix"

export { basename, dirname, isAbsolute, relative, resolve }

const NOT_NORMAL = /^$|\/\/|(^|\/)\.\.?(\/|$)/

/** As Node's, which walks every character, and so measures 4 ms of the time to a first token. */
export const join = (...parts: ReadonlyArray<string>): string => {
  const path = parts.filter(Boolean).join("/")
  return NOT_NORMAL.test(path) ? normalize(path) : path
}

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export const isInside = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`)

/** The absolute form of a path that a user or the model typed. */
export const absolute = (path: string, cwd: string, home: string): string =>
  path === "~" || path.startsWith("~/") ? resolve(home, `.${path.slice(1)}`) : resolve(cwd, path)

/** The short form for people: relative inside `cwd`, absolute outside it. */
export const shorten = (path: string, cwd: string): string => (isInside(cwd, path) ? relative(cwd, path) || "." : path)

/** `folder` and each folder above it, nearest first. */
export const ancestors = (folder: string): ReadonlyArray<string> =>
  folder === "/" ? [folder] : [folder, ...ancestors(dirname(folder))]

/** Where `path` is after the folder `from` has become `to`. */
export const moved = (path: string, from: string, to: string): string =>
  from !== to && isInside(from, path) ? join(to, path.slice(from.length)) : path
