/** Where the paths in a command line lead, given the folders that the shell may be in by then. */
import { isAbsolute, resolve } from "../path.ts"
import type { Argument } from "./words.ts"

const MAX_FOLDERS = 16
const MAX_PATH_CHARS = 1024
const MAX_PATH_NAMES = 64

/** Paths that something may be. Unless `areAll`, it may be any other too. */
export interface Paths {
  readonly paths: ReadonlyArray<string>
  readonly areAll: boolean
}

const HOME = /^(~|\$HOME|\$\{HOME\})(?=\/|$)/
const WORKING_FOLDER = /^(~\+|\$PWD|\$\{PWD\}|\$\(pwd\)|`pwd`)(?=\/|$)/

export const either = (a: Paths, b: Paths): Paths => {
  if (a === b) return a
  const paths = [...new Set([...a.paths, ...b.paths])]
  return { paths: paths.slice(0, MAX_FOLDERS), areAll: a.areAll && b.areAll && paths.length <= MAX_FOLDERS }
}

/**
 * Not normalised, since the kernel follows a link before `..`. What is not known stays in the path as it was typed.
 * A leading `~` or `$HOME` is taken to expand, so a caller that knows it to be quoted puts `./` before it.
 */
export const locate = ({ value, isKnown }: Argument, folders: Paths, home: string): Paths => {
  const isFromHome = HOME.test(value)
  const rest = isFromHome ? value.replace(HOME, "") : value.replace(WORKING_FOLDER, ".")
  const path = isFromHome ? `${home}${rest}` : rest
  const paths = isAbsolute(path) ? [path] : folders.paths.map((folder) => `${folder}/${path}`)
  const short = paths.filter((one) => one.length <= MAX_PATH_CHARS && one.split("/").length <= MAX_PATH_NAMES)
  const isFixed = !/^~|[*?[{]/.test(rest) && (isKnown || !/[$`(]/.test(rest))
  return { paths: short, areAll: isFixed && short.length === paths.length && (isAbsolute(path) || folders.areAll) }
}

/** Where `cd`, `pushd` or `popd` leaves the shell if it succeeds. */
export const destination = (name: string, args: ReadonlyArray<Argument>, folders: Paths, home: string): Paths => {
  const target = args.find(({ value }) => !/^-./.test(value))
  if (target === undefined && name === "cd") return { paths: [home], areAll: true }
  if (target === undefined || /^(-|\+\d+)$/.test(target.value)) return { ...folders, areAll: false }
  const { paths, areAll } = locate(target, folders, home)
  return { paths: paths.map((path) => resolve(path)), areAll }
}
