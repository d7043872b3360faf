/** What the editor offers: the agent's files after `@`, and otherwise the library's commands and paths. */
import {
  type AutocompleteItem,
  type AutocompleteProvider,
  CombinedAutocompleteProvider,
  type SlashCommand,
} from "@mariozechner/pi-tui"
import { openMention } from "../../../domain/files/typed-paths.ts"
import { inert, tail } from "../../../domain/text.ts"
import { completedMention } from "../../view/sending.ts"

export interface Completable {
  readonly commands: () => ReadonlyArray<SlashCommand>
  readonly folder: string
  /** It never rejects. */
  readonly findFiles: (query: string) => Promise<ReadonlyArray<string>>
}

export interface Completions extends AutocompleteProvider {
  /** The files on show were found for other text than that now before the cursor. */
  readonly isStale: (lines: ReadonlyArray<string>, row: number, column: number) => boolean
}

/** The names of files come from outside. */
const isShowable = ({ value }: AutocompleteItem): boolean => value === inert(value) && !/[\n\t]/.test(value)

const mentionAt = (lines: ReadonlyArray<string>, row: number, column: number): ReturnType<typeof openMention> =>
  lines[0]?.startsWith("!") ? undefined : openMention(lines[row]?.slice(0, column) ?? "")

/** Another provider would close a list that is open, so this one asks for its source each time. A path may take `room` columns. */
export const makeCompletions = (source: () => Completable, room: () => number): Completions => {
  const others = (): AutocompleteProvider => new CombinedAutocompleteProvider([...source().commands()], source().folder)
  let listedFor: string | undefined

  /** The end of a path says the most. */
  const itemFor = (path: string): AutocompleteItem => ({
    value: path,
    label: path.length > room() ? `…${tail(path, room() - 1)}` : path,
  })

  return {
    isStale: (...cursor) => listedFor !== undefined && listedFor !== mentionAt(...cursor)?.typed,
    getSuggestions: async (lines, row, column, options) => {
      const mention = mentionAt(lines, row, column)
      if (mention === undefined) {
        // The library would go on to list the folder for the empty word after a mention.
        const found = listedFor && !options.force ? null : await others().getSuggestions(lines, row, column, options)
        const isExact = ({ value }: AutocompleteItem): number => Number(`/${value}` === found?.prefix)
        // Enter takes the first, and `/review` must not come out as `/review-all`.
        const items = found?.items.filter(isShowable).toSorted((a, b) => isExact(b) - isExact(a)) ?? []
        if (!options.signal.aborted) listedFor = undefined
        return found && items.length > 0 ? { ...found, items } : null
      }
      const paths = await source().findFiles(mention.query)
      if (!options.signal.aborted) listedFor = mention.typed
      // A name that is typed in full needs no list, which would take the Enter that is meant to send it.
      const items = paths[0] === mention.query && !options.force ? [] : paths.map(itemFor).filter(isShowable)
      return items.length > 0 ? { items, prefix: mention.typed } : null
    },
    applyCompletion: (lines, row, column, item, prefix) => {
      if (!prefix.startsWith("@")) return others().applyCompletion(lines, row, column, item, prefix)
      const line = lines[row] ?? ""
      const start = line.slice(0, column - prefix.length) + completedMention(item.value)
      return { lines: lines.with(row, start + line.slice(column)), cursorLine: row, cursorCol: start.length }
    },
  }
}
