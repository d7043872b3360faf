/** Markdown as lines. A link always shows where it leads. */
import { Markdown, type MarkdownTheme, setCapabilities } from "@mariozechner/pi-tui"
import { Result } from "effect"
import { Lexer, type MarkedToken, type Token } from "marked"
import { highlighted } from "./highlight.ts"
import { clean, fold, hang, spaced, wrap } from "./layout.ts"
import { accent, bold, dim, italic, type Lines, plain, struck, underline } from "./style.ts"

setCapabilities({ images: null, trueColor: false, hyperlinks: false })

const TABLE_THEME: MarkdownTheme = {
  heading: plain,
  link: plain,
  linkUrl: dim,
  code: accent,
  codeBlock: plain,
  codeBlockBorder: dim,
  quote: plain,
  quoteBorder: dim,
  hr: dim,
  listBullet: plain,
  bold,
  italic,
  strikethrough: struck,
  underline,
}

/** `Token` also covers the tokens of extensions, and none is installed. */
const builtIn = (tokens: ReadonlyArray<Token> = []): ReadonlyArray<MarkedToken> =>
  tokens.filter((token): token is MarkedToken => token.type !== "space")

const inline = (tokens: ReadonlyArray<Token> | undefined): string => builtIn(tokens).map(span).join("")

/** The lexer decodes entities such as `&#27;`, so text is cleaned again. */
const span = (token: MarkedToken): string => {
  switch (token.type) {
    case "strong":
      return bold(inline(token.tokens))
    case "em":
      return italic(inline(token.tokens))
    case "del":
      return struck(inline(token.tokens))
    case "codespan":
      return accent(clean(token.text))
    case "br":
      return "\n"
    case "link":
    case "image": {
      const text = underline(token.type === "link" ? inline(token.tokens) : clean(token.text))
      return token.href.replace(/^mailto:/, "") === token.text ? text : `${text} ${dim(`(${clean(token.href)})`)}`
    }
    case "escape":
      return token.text
    case "text":
      return token.tokens ? inline(token.tokens) : clean(token.text)
    default:
      return token.raw
  }
}

const blocks = (tokens: ReadonlyArray<Token>, width: number): ReadonlyArray<Lines> =>
  builtIn(tokens).map((token) => block(token, width))

const block = (token: MarkedToken, width: number): Lines => {
  switch (token.type) {
    case "heading":
      return wrap(bold((token.depth === 1 ? underline : plain)(inline(token.tokens))), width)
    case "paragraph":
      return wrap(inline(token.tokens), width)
    case "code":
      return hang(
        "  ",
        highlighted(token.text, token.lang?.split(" ", 1)[0] ?? "")
          .split("\n")
          .flatMap((line) => fold(line, width - 2)),
      )
    case "blockquote":
      return hang(dim("│ "), spaced(blocks(token.tokens, width - 2)), dim("│ "))
    case "list":
      return token.items.flatMap((item, index) => {
        const mark = token.ordered ? `${Number(token.start) + index}. ` : "• "
        const tick = item.checked ? "x" : " "
        const box = item.task ? `[${tick}] ` : ""
        const parts = item.tokens.filter(({ type }) => type !== "checkbox")
        const lines = blocks(parts, width - mark.length - box.length).flat()
        return hang(dim(mark) + box, lines.length > 0 ? lines : [""])
      })
    case "table":
      return new Markdown(token.raw.trim(), 0, 0, TABLE_THEME)
        .render(Math.max(2, width))
        .map((line) => line.trimEnd().replace(/[─│┌┬┐├┼┤└┴┘]+/g, dim))
    case "hr":
      return [dim("─".repeat(Math.max(1, width)))]
    default:
      return wrap(span(token).trimEnd(), width)
  }
}

/** `source` is already clean. Text that is nested too deeply to parse is shown as it is. */
export const markdown = (source: string, width: number): Lines =>
  Result.getOrElse(
    Result.try(() => spaced(blocks(Lexer.lex(source), width))),
    () => wrap(source, width),
  )

/** How much of a growing text is whole blocks, which nothing that follows can change. */
export const finishedLength = (source: string): number => {
  // A line that is still being written may yet turn out to continue the block before it.
  const whole = source.slice(0, source.lastIndexOf("\n") + 1)
  const tokens = builtIn(Result.getOrUndefined(Result.try(() => Lexer.lex(whole))))
  const last = tokens.length > 1 ? tokens.at(-1) : undefined
  return last ? Math.max(0, whole.lastIndexOf(last.raw.trimEnd())) : 0
}
