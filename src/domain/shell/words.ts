/** The words of a command, and the words that a text names when it cannot be parsed. */
import { basename } from "../path.ts"

/** A word with its quotes resolved. One that is not known stands as it was typed, such as `$X`. */
export interface Argument {
  readonly value: string
  readonly isKnown: boolean
}

/** Words as one line. A word with white space is quoted, so that it cannot pass for two. */
export const spell = (words: ReadonlyArray<string>): string =>
  words.map((word) => (/\s|^$/.test(word) ? JSON.stringify(word) : word)).join(" ")

/** Words for a shell to read back as they are. */
export const quoted = (words: ReadonlyArray<string>): string =>
  words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")

/** `/bin/rm` is `rm`, and so is `RM` on a disk that ignores case. */
export const programName = (word: string): string => basename(word).toLowerCase()

/** In lower case, and split wherever a shell or another language could end a word. */
export const tokensOf = (text: string): ReadonlyArray<string> =>
  text
    .toLowerCase()
    .normalize()
    .split(/:-|[\s;|&()<>{}[\]=,:!$`'"]/)
    .filter((token) => token !== "")

/** Every word that the texts could give, whichever of their quotes and escapes take effect, and each name in a path. */
export const namedIn = (texts: ReadonlyArray<string>): ReadonlySet<string> => {
  const readings = texts.flatMap((text) => [text.replace(/\\[nt]?/g, " "), text.replace(/\\\n|['"\\]/g, "")])
  const tokens = new Set(readings.flatMap(tokensOf))
  return new Set([...tokens].flatMap((token) => [token, ...token.split("/")]))
}
