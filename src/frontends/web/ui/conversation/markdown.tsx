/** Markdown as elements. No string is ever parsed as HTML, and nothing here makes the browser fetch. */
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked"
import { type ComponentChildren, h, type VNode } from "preact"
import { useEffect, useMemo } from "preact/hooks"
import { MAX_MARKDOWN_CHARS } from "../../../../domain/limits.ts"
import { makeCell, useCell } from "../../cell.ts"
import { Code } from "./code.tsx"

const ENTITY = /&#?\w+;/

/** The table of entities is large, and loads with the first text that may have one. */
const entities = makeCell<{ readonly decode?: (text: string) => string }>({})

const useDecoded = (text: string): string => {
  const { decode } = useCell(entities)
  const isNeeded = !decode && ENTITY.test(text)
  useEffect(() => {
    if (isNeeded) import("./entities.ts").then(entities.set, () => {})
  }, [isNeeded])
  return decode?.(text) ?? text
}

const Decoded = ({ text }: { readonly text: string }): string => useDecoded(text)

const decoded = (text: string): ComponentChildren => (ENTITY.test(text) ? <Decoded text={text} /> : text)

/** Only a link that leaves for the web or for mail is live. The rest, such as paths, keep their text. */
const Link = ({ to, children }: { readonly to: string; readonly children: ComponentChildren }): VNode => {
  const href = useDecoded(to)
  return /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : (
    <span title={href}>{children}</span>
  )
}

/** The lexer has no extensions, so it makes no other kind of token. */
const isBuiltIn = (token: Token): token is MarkedToken => "raw" in token

const drawAll = (tokens: ReadonlyArray<Token>): ComponentChildren => tokens.filter(isBuiltIn).map(draw)

const row = (cells: ReadonlyArray<Tokens.TableCell>): VNode => (
  <tr>{cells.map((cell) => h(cell.header ? "th" : "td", { class: cell.align ?? undefined }, drawAll(cell.tokens)))}</tr>
)

const draw = (token: MarkedToken): ComponentChildren => {
  switch (token.type) {
    case "space":
    case "def":
      return undefined
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>
    case "heading":
      // The page's own headings come above a reply's.
      return h(`h${Math.min(6, token.depth + 2)}`, {}, drawAll(token.tokens))
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, {}, drawAll(token.tokens))
    case "br":
    case "hr":
      return h(token.type, {})
    case "code":
      return <Code code={token.text} language={/^[\w+#-]*/.exec(token.lang ?? "")?.[0].toLowerCase() ?? ""} />
    case "codespan":
      return <code>{token.text}</code>
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{drawAll(token.items)}</ol>
      ) : (
        <ul>{drawAll(token.items)}</ul>
      )
    case "list_item":
      return <li class={token.task ? "task" : undefined}>{drawAll(token.tokens)}</li>
    case "checkbox":
      return <input type="checkbox" disabled checked={token.checked} aria-label={token.checked ? "Done" : "To do"} />
    case "table":
      return (
        <div class="table" tabIndex={0}>
          <table>
            <thead>{row(token.header)}</thead>
            <tbody>{token.rows.map(row)}</tbody>
          </table>
        </div>
      )
    case "link":
      return <Link to={token.href}>{drawAll(token.tokens)}</Link>
    case "image":
      return <Link to={token.href}>Image: {decoded(token.text || token.href)}</Link>
    case "html":
      return token.block ? <p class="plain">{token.text.trimEnd()}</p> : token.text
    case "text":
      return token.tokens ? drawAll(token.tokens) : decoded(token.raw)
    case "escape":
      return token.text
  }
}

/** While a reply streams, only its last block changes. */
const Block = ({ token, links }: { readonly token: Token; readonly links: number }): ComponentChildren =>
  useMemo(() => drawAll([token]), [token.raw, links])

const lex = (text: string): ReturnType<typeof Lexer.lex> | undefined => {
  try {
    return text.length > MAX_MARKDOWN_CHARS ? undefined : Lexer.lex(text, { gfm: true, breaks: true })
  } catch {
    // Nesting deep enough exhausts the stack.
    return undefined
  }
}

export const Markdown = ({ text }: { readonly text: string }): VNode => {
  const tokens = useMemo(() => lex(text), [text])
  const links = Object.keys(tokens?.links ?? {}).length
  return (
    <div class="markdown">
      {tokens?.map((token) => <Block token={token} links={links} />) ?? <p class="plain">{text}</p>}
    </div>
  )
}
