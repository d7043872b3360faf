/** Files that a mode or a broad rule does not cover: those that run later, and Tandem's own. */
import { basename, isInside } from "../path.ts"
import type { FileNeed } from "./rules.ts"

/** Links are resolved in all of these. */
export interface Folders {
  readonly roots: ReadonlyArray<string>
  /** Folders that may be read without a question, though they are outside the roots or are Tandem's own. */
  readonly readable: ReadonlyArray<string>
  /** Tandem's own folders. */
  readonly own: ReadonlyArray<string>
  readonly home: string
  /** What runs later whatever its name: git's hooks, and what a guarded name links to. */
  readonly runLater: ReadonlyArray<string>
}

const RUN_LATER = [
  // Agents: their settings, servers, hooks and skills.
  /\.(tandem|claude|agents|codex|gemini|cursor|windsurf|opencode|mcp\.json|claude\.json)/,
  // Git, and the tools that manage its hooks.
  /\.(git|gitconfig|gitmodules|githooks|husky|huskyrc.*|pre-commit-config\.ya?ml|lintstagedrc.*)|\.?lefthook(-local)?(\.\w+)?/,
  // Editors' tasks and settings.
  /\.(vscode|zed|idea|fleet|helix|devcontainer(\.json)?|dir-locals(-2)?\.el|exrc|n?vimrc|nvim\.lua|lazy\.lua)|.*\.(code-workspace|sublime-project)/,
  // Shells, as they start or enter a folder.
  /\.(bashrc|bash_(profile|login|logout|aliases)|profile|zshrc|zshenv|zprofile|zlogin|zlogout|kshrc|t?cshrc|envrc|direnv|ssh)|\.?mise(\.local)?\.toml/,
  // Package managers, at their every run.
  /\.(npmrc|yarnrc(\.yml)?|pnpmfile\.cjs|cargo)/,
]
const GUARDED_NAME = new RegExp(`^(${RUN_LATER.map(({ source }) => source).join("|")})$`, "i")

export const isGuardedName = (name: string): boolean => GUARDED_NAME.test(name)

/** In the home folder, every hidden entry configures some program. */
export const isGuardedInHome = (name: string): boolean => /^(\..*|bin|Library)$/i.test(name)

export const within = (folders: ReadonlyArray<string>, path: string): string | undefined =>
  folders.find((folder) => isInside(folder, path))

const isInsideAnyCase = (folder: string, path: string): boolean => isInside(folder.toLowerCase(), path.toLowerCase())

/**
 * The name that makes a file guarded, which an allow rule must spell in order to cover it. Names above a root do not
 * count, since the user chose to work there.
 */
export const guardOf = ({ _tag, path, real }: FileNeed, folders: Folders): string | undefined => {
  const { roots, own, home, runLater } = folders
  const root = within(roots, real)
  const holds = (folder: string): boolean =>
    isInsideAnyCase(folder, real) && !(root !== undefined && root !== folder && isInside(folder, root))
  const ownFolder = own.find(holds)
  if (ownFolder !== undefined) return basename(ownFolder)
  if (_tag === "Read") return undefined

  const namesIn = (file: string): ReadonlyArray<string> => file.slice(within(roots, file)?.length ?? 0).split("/")
  const isBelowHome = isInside(home, real) && (root === undefined || isInside(root, home))
  const inHome = isBelowHome ? real.slice(home.length).split("/").slice(1, 2) : []
  const later = runLater.find(holds)
  return [path, real].flatMap(namesIn).find(isGuardedName) ?? inHome.find(isGuardedInHome) ?? (later && basename(later))
}
