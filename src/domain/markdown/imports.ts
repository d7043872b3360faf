/** The `@path` imports of a Markdown text. Code, comments and addresses have none. It is loaded only for a text with an `@`. */
import { Result } from "effect"
import { getDefaults, Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked"
import { MAX_LEXED_CHARS } from "../limits.ts"

export interface Import {
  /** Prose may go on with no space after a path, so each place where it could end is given, the longest first. */
  readonly paths: ReadonlyArray<string>
  /** The one that can hardly be anything but a file, as `@types/node` and `@app.route` can. */
  readonly file: string | undefined
}

/** People wrap instructions in tags of their own, and what is between those is still Markdown. */
class CommentsOnly extends Tokenizer {
  override html(source: string): Tokens.HTML | undefined {
    const [raw] = /^ {0,3}<!--[^]*?(-->|$)/.exec(source) ?? []
    return raw === undefined ? undefined : { type: "html", block: true, pre: false, raw, text: raw }
  }
}

/** `Token` also covers the tokens of extensions, and none is installed. */
const isBuiltIn = (token: Token): token is MarkedToken => token.type !== "space"

const wordsOf = (token: MarkedToken): string => {
  switch (token.type) {
    case "text":
      return token.escaped ? " " : token.raw
    case "escape":
      return token.text === "@" ? " " : token.text
    case "strong":
    case "em":
    case "del": {
      // The marks may be parts of paths, as in `__init__.py` or between two that start with `~`.
      const marks = token.raw.slice(0, (token.raw.length - token.text.length) / 2)
      return marks + proseOf(token.tokens) + marks
    }
    case "link":
      return token.raw.startsWith("[")
        ? ` ${proseOf(token.tokens)} ${token.href.startsWith("@") ? token.href : ""} `
        : " "
    default:
      return " "
  }
}

const proseOf = (tokens: ReadonlyArray<Token>): string => tokens.filter(isBuiltIn).map(wordsOf).join("")

const CODE = /(```|~~~)[^]*?(\1|$)|`[^`\n]*`|<!--[^]*?(-->|$)/g

/** The lexer's time can grow with the square of a text, and its depth with the text's. Past that, only code is taken out. */
const paragraphsIn = (text: string): ReadonlyArray<string> => {
  const lexer = new Lexer({ ...getDefaults(), tokenizer: new CommentsOnly() })
  const lexed = Result.try(() => {
    lexer.blockTokens(text, lexer.tokens)
    return lexer.inlineQueue
      .filter(({ src }) => src.includes("@"))
      .map(({ src }) => (src.length > MAX_LEXED_CHARS ? src.replace(CODE, " ") : proseOf(lexer.inlineTokens(src))))
  })
  return Result.getOrElse(lexed, () => [text.replace(CODE, " ")])
}

/** After a letter, an `@` is in an address, unless the script puts no spaces around a path. */
const START =
  /(?<![\d/@\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]|[A-Za-z\d][_+-])@(?=("[^"\n]{1,1024}"|(?:\\ |\S){1,1024}))/gu
const END = /(?![/@+~_.\\-])[\p{P}\p{S}]|(?<![._~-])[._~-]+(?![\p{L}\p{N}/._~-])|(?<=\.[A-Za-z\d]{1,8})[^ -~]/gu
const MAX_ENDS = 8
const FILE =
  /^(\.\.?|~)\/[^*<{$]*[^/*<{$]$|^[^*<{$]*[^/*<{$]\.(md[cx]?|markdown|txt|rst|adoc)$|^[^/*<{$][^*<{$]*\.(jsonc?|ya?ml|toml|[cm]?[jt]sx?|py|rb|rs|go|sh|sql|prisma)$/i

const importOf = (typed: string): Import => {
  const run = typed.replace(/^"(.*)"$/, "$1")
  const ends = Array.from(run.matchAll(END), ({ index }) => index).filter(
    (index) => !/^\.{0,2}$/.test(run.slice(0, index)),
  )
  const paths = [...ends.slice(0, MAX_ENDS), run.length].map((end) => run.slice(0, end).replaceAll("\\ ", " "))
  return { paths: paths.toReversed(), file: paths.find((path) => FILE.test(path)) }
}

export const importsIn = (text: string): ReadonlyArray<Import> => {
  const runs = paragraphsIn(text).flatMap((prose) => Array.from(prose.matchAll(START), ([, run = ""]) => run))
  return Array.from(new Set(runs), importOf)
}
