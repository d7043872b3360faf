/** A list to pick from, in place of the composer. Typing narrows it. */
import { decodeKittyPrintable, matchesKey, visibleWidth } from "@mariozechner/pi-tui"
import { inert } from "../../domain/text.ts"
import { fit, hang, hintLines, label, padded, wrap } from "./drawing/layout.ts"
import { accent, bold, dim, type Lines, plain } from "./drawing/style.ts"

const ROWS_SHOWN = 10

export interface Entry<A> {
  readonly value: A
  readonly name: string
  /** Already clean, and may be styled. */
  readonly detail?: string
}

export interface Menu<A> {
  readonly title: string
  readonly entries: ReadonlyArray<Entry<A>>
  readonly initial?: A
  /** Without it, typed text is ignored. */
  readonly searchable?: boolean
}

export interface OpenMenu {
  readonly press: (key: string) => void
  readonly draw: (width: number, height: number) => Lines
}

/** The character that a key types, if it types one. */
export const characterOf = (key: string): string | undefined =>
  decodeKittyPrintable(key) ?? (/^\P{C}$/u.test(key) ? key : undefined)

/** Where an arrow key moves the selection in a list, or undefined for any other key. */
export const moved = (key: string, index: number, length: number): number | undefined => {
  if (length === 0) return undefined
  if (matchesKey(key, "up")) return (index - 1 + length) % length
  return matchesKey(key, "down") ? (index + 1) % length : undefined
}

const widest = (texts: Lines): number => texts.reduce((most, text) => Math.max(most, visibleWidth(text)), 0)

export const openMenu = <A>(menu: Menu<A>, done: (value: A | undefined) => void): OpenMenu => {
  const entries = menu.entries.map(({ value, name, detail = "" }) => ({
    value,
    name: label(name),
    detail,
    haystack: inert(`${name} ${detail}`).toLowerCase(),
  }))
  let query = ""
  let matches = entries
  let selected = Math.max(
    0,
    entries.findIndex(({ value }) => value === menu.initial),
  )

  const search = (text: string): void => {
    const words = text.toLowerCase().split(" ")
    matches = entries.filter(({ haystack }) => words.every((word) => haystack.includes(word)))
    query = text
    selected = 0
  }

  const nameColumns = widest(entries.map(({ name }) => name))
  const detailColumns = widest(entries.map(({ detail }) => detail))

  const press = (key: string): void => {
    const [character, match] = [characterOf(key), matches[selected]]
    if (matchesKey(key, "escape") || matchesKey(key, "ctrl+c") || matchesKey(key, "ctrl+d")) done(undefined)
    else if (match && matchesKey(key, "enter")) done(match.value)
    else if (menu.searchable && matchesKey(key, "backspace")) search(query.replace(/.$/u, ""))
    else if (menu.searchable && character) search(query + character)
    else if (matchesKey(key, "ctrl+r")) selected = (selected + 1) % Math.max(1, matches.length)
    else selected = moved(key, selected, matches.length) ?? selected
  }

  const draw = (width: number, height: number): Lines => {
    const size = Math.max(1, Math.min(ROWS_SHOWN, height - 6))
    const first = Math.max(0, Math.min(selected - Math.floor(size / 2), matches.length - size))
    const room = Math.max(width * 0.4, width - 4 - detailColumns)
    const column = Math.floor(Math.min(room, nameColumns))
    const rows = matches.slice(first, first + size).map(({ name, detail }, index) => {
      const [pointer, paint] = first + index === selected ? ["▸ ", (text: string) => bold(accent(text))] : ["  ", plain]
      return `${paint(pointer + padded(fit(name, column), column))}  ${detail}`.trimEnd()
    })
    const place = matches.length > size ? [`${selected + 1} of ${matches.length}`] : []
    return [
      ...hang("  ", wrap(bold(menu.title) + (query && `  ${accent(query)}`), width - 2)),
      "",
      ...(rows.length > 0 ? rows : [dim("  Nothing matches.")]),
      "",
      ...hintLines(width, ...place, ...(menu.searchable ? ["Type to search"] : []), "Enter picks", "Esc closes"),
    ]
  }

  return { press, draw }
}
