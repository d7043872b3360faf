/** The places in a user's text that may name a file. Only the disk can tell which reading of each is meant, if any. */

export interface PathReading {
  readonly path: string
  /** The first and the last, from 1. */
  readonly lines?: readonly [number, number] | undefined
  /** Where it stands in the text. */
  readonly start: number
  readonly end: number
}

export interface TypedPath {
  /** It has no `@`, so it counts only if it is an image. */
  readonly isBare: boolean
  /** The likeliest first. */
  readonly readings: ReadonlyArray<PathReading>
}

/** A name with spaces that is neither quoted nor escaped may have this many words. */
const MAX_NAME_WORDS = 8
const MAX_PATH_CHARS = 1024

const RANGE = /(?::|#L?)(\d+)(?:[-:]L?(\d+))?$/
/** Not after a quote, as in an import of `"@/lib"`, and not with only punctuation behind it. */
const MENTION = /(?<![^\s([{,`])@(?=[./~]*[^\s./~,;:!?)])/g
const QUOTED = /^(?:"([^"]+)"|'([^']+)')((?::|#L?)\d+(?:[-:]L?\d+)?)?/
const IMAGE_END = /\.(?:png|jpe?g|gif|webp)(?![\w/-]|\.\w)/gi

/** As a shell reads it: a terminal quotes or escapes the path of a file that is dropped on it. */
const unescaped = (text: string): string => text.replaceAll("'\\''", "'").replace(/\\(.)/g, "$1")

const spellings = (text: string): ReadonlyArray<string> => [
  ...new Set([text, unescaped(text), ...(text.startsWith("file://") ? decoded(text) : [])]),
]

const decoded = (url: string): ReadonlyArray<string> => [
  url
    .replace(/^file:\/\/[^/]*/, "")
    .replace(/(?:%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString()),
]

const withRange = (name: string, start: number, end: number): ReadonlyArray<PathReading> => {
  const [range, from, to = from] = RANGE.exec(name) ?? []
  const whole = spellings(name).map((path) => ({ path, start, end }))
  if (range === undefined || range === name) return whole
  const lines = [Math.max(1, Math.min(Number(from), Number(to))), Math.max(Number(from), Number(to))] as const
  return [...whole, ...spellings(name.slice(0, -range.length)).map((path) => ({ path, lines, start, end }))]
}

/** The name, and then less and less of the punctuation that a sentence may have put after it. */
const trimmings = (name: string): ReadonlyArray<string> => {
  const shorter = name.replace(/(?:['’]s|[.,;:!?)\]}"'`。，、？！])$/, "")
  return shorter === name || /^\.*$/.test(shorter) ? [name] : [name, ...trimmings(shorter)]
}

const mentionAt = (text: string, start: number): TypedPath => {
  const [line = ""] = text.slice(start + 1, start + MAX_PATH_CHARS).split(/[\n\t]/, 1)
  const [quoted, double, single = "", range = ""] = QUOTED.exec(line) ?? []
  if (quoted)
    return { isBare: false, readings: withRange((double ?? single) + range, start, start + 1 + quoted.length) }
  const ends = [...line.matchAll(/(?:\\.|\S)+/g)].slice(0, MAX_NAME_WORDS).map((word) => word.index + word[0].length)
  // The longest comes first: `@my notes.txt` means that file, even beside a folder `my`.
  const names = ends.toReversed().flatMap((end) => trimmings(line.slice(0, end)))
  return { isBare: false, readings: names.flatMap((name) => withRange(name, start, start + 1 + name.length)) }
}

const imageEndingAt = (text: string, end: number): TypedPath => {
  const line =
    text
      .slice(Math.max(0, end - MAX_PATH_CHARS), end)
      .split(/[\n\t]/)
      .at(-1) ?? ""
  const starts = [...line.matchAll(/(?<![^\s(["'`])[^\s]/g)].slice(-2 * MAX_NAME_WORDS).map(({ index }) => index)
  const readings = starts.flatMap((at) =>
    spellings(line.slice(at)).map((path) => ({ path, start: end - line.length + at, end })),
  )
  return { isBare: true, readings }
}

/** The first `max` of each kind, mentions first. */
export const typedPaths = (text: string, max: number): ReadonlyArray<TypedPath> => [
  ...[...text.matchAll(MENTION)].slice(0, max).map(({ index }) => mentionAt(text, index)),
  ...[...text.matchAll(IMAGE_END)].slice(0, max).map((match) => imageEndingAt(text, match.index + match[0].length)),
]

export const mayNameFiles = (text: string): boolean => text.search(MENTION) >= 0 || text.search(IMAGE_END) >= 0

/** How a completion writes a path, so that it is read back as that path. */
export const mentionOf = (path: string): string => {
  if (!/\s|^["']/.test(path)) return `@${path}`
  return path.includes('"') ? `@${path.replace(/[\s"'\\]/g, "\\$&")}` : `@"${path}"`
}

/** The mention that is being typed at the end of `text`: as it stands there, and as the start of a path. */
export const openMention = (text: string): { readonly typed: string; readonly query: string } | undefined => {
  const [typed, quoted, plain = ""] =
    /(?<![^\s([{,])@(?:"([^"]*)|((?!")(?:\\.|[^\s\\])*))$/.exec(text.slice(-MAX_PATH_CHARS)) ?? []
  return typed === undefined ? undefined : { typed, query: quoted ?? unescaped(plain) }
}
