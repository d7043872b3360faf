/** Patterns over plain text, in which `*` stands for any text and `\*` for a star. */

/** The literal runs between a pattern's stars. */
export type Wildcard = ReadonlyArray<string>

export const wildcard = (pattern: string): Wildcard =>
  pattern.split(/(?<!\\)\*/).map((part) => part.replaceAll("\\*", "*"))

/** Time is linear in the text. */
export const fits = (parts: Wildcard, text: string): boolean => {
  const first = parts[0] ?? ""
  if (parts.length === 1) return text === first
  if (!text.startsWith(first)) return false
  let at = first.length
  for (let index = 1; index < parts.length - 1; index++) {
    const part = parts[index] ?? ""
    const found = text.indexOf(part, at)
    if (found < 0) return false
    at = found + part.length
  }
  const last = parts.at(-1) ?? ""
  return text.length - last.length >= at && text.endsWith(last)
}

/** The pattern that matches `text` and nothing else. */
export const exactly = (text: string): string => text.replaceAll("*", "\\*")
