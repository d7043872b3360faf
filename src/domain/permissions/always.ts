/** What an "always" answer remembers. It never covers more than the question suggested. */
import { Glob } from "effect"
import { dirname } from "../path.ts"
import type { SimpleCommand } from "../shell/analysis.ts"
import { isDestructive, isInterpreter, isOpenEnded } from "../shell/programs.ts"
import { programName, spell } from "../shell/words.ts"
import { type Folders, guardOf, within } from "./guarded.ts"
import type { Need } from "./rules.ts"
import { exactly } from "./wildcard.ts"

const HAS_SUBCOMMANDS =
  /^(git|gh|npm|pnpm|yarn|cargo|go|docker|kubectl|pip3?|uv|poetry|make|mvn|gradle|dotnet|brew|apt(-get)?)$/
const RUNS_ANOTHER = /^(run|run-script|exec|x|dlx)$/
const isSubcommand = (word = ""): boolean => /^[a-z][\w:-]*$/i.test(word)

/**
 * A command and its subcommand. There is none for what destroys something, nor for what could run arbitrary code,
 * since its program may come from a pipe or a here-document.
 */
const kindOf = ({ source, words }: SimpleCommand): string | undefined => {
  const [name = "", second = "", third = ""] = words
  const prefix = (length: number): string => `${exactly(spell(words.slice(0, length)))} *`
  if (name.includes("=") || isOpenEnded(name) || isInterpreter(second) || isDestructive(words)) return undefined
  if (RUNS_ANOTHER.test(second)) {
    return isSubcommand(third) && !isOpenEnded(third) && !isDestructive(words.slice(2)) ? prefix(3) : undefined
  }
  if (isSubcommand(second)) return prefix(2)
  return HAS_SUBCOMMANDS.test(programName(name)) ? exactly(source) : prefix(1)
}

const rulesForOne = (need: Need, folders: Folders): ReadonlyArray<string> => {
  switch (need._tag) {
    case "Read":
    case "Edit": {
      const tool = need._tag.toLowerCase()
      const folder = within(folders.roots, need.real) ?? dirname(need.real)
      if (guardOf(need, folders) || folder === "/") return [`${tool}(/${Glob.escape(need.real)})`]
      return [folder === folders.roots[0] ? `${tool}(./**)` : `${tool}(/${Glob.escape(folder)}/**)`]
    }
    case "Fetch":
      return [`fetch(domain:${need.domain})`]
    case "Use":
      return [need.tool]
    default:
      return []
  }
}

/** If one command of a line can be remembered only as that line, the line is all that is remembered of its commands. */
export const rulesToRemember = (needs: ReadonlyArray<Need>, folders: Folders): ReadonlyArray<string> => {
  const commands = needs.filter((need) => need._tag === "Run" || need._tag === "Opaque")
  const kinds = commands.flatMap((need) => (need._tag === "Run" && kindOf(need.command)) || [])
  const patterns = kinds.length === commands.length ? kinds : commands.slice(0, 1).map(({ line }) => exactly(line))
  return [
    ...new Set([
      ...patterns.map((pattern) => `bash(${pattern})`),
      ...needs.flatMap((need) => rulesForOne(need, folders)),
    ]),
  ]
}
