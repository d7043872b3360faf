/**
 * HTML as Markdown for a model to read. It goes through the tags once and builds no tree, so that its time depends on
 * a page's length alone: converters that build one take most of a minute over a page of unclosed tags.
 */
import { Tokenizer } from "htmlparser2"
import { code, fenced } from "../../domain/markdown/format.ts"

const NOT_CONTENT = /^(script|style|noscript|template|svg|iframe|nav)$/
const PARAGRAPH = /^(p|h[1-6]|title|blockquote|table|dl|hr|section|article|header|footer|main|aside|figure|details)$/
const LINE = /^(div|br|li|tr|dt|dd|caption|summary|option|form)$/
const EMPHASIS = new Map(Object.entries({ b: "**", strong: "**", i: "_", em: "_", del: "~~", s: "~~" }))
const MAX_INDENTS = 8

type Attributes = ReadonlyMap<string, string>

interface Reader {
  readonly open: (tag: string, attributes: Attributes) => void
  readonly close: (tag: string) => void
  readonly text: (text: string) => void
}

const ignore = (): void => {}

const tokenize = (html: string, reader: Reader): void => {
  const name = (start: number, end: number): string => html.slice(start, end).toLowerCase()
  let tag = ""
  let attributes = new Map<string, string>()
  let key = ""
  let value = ""
  const tokenizer = new Tokenizer(
    {},
    {
      onopentagname: (start, end) => {
        tag = name(start, end)
        attributes = new Map()
      },
      onattribname: (start, end) => {
        key = name(start, end)
        value = ""
      },
      onattribdata: (start, end) => void (value += html.slice(start, end)),
      onattribentity: (point) => void (value += String.fromCodePoint(point)),
      onattribend: () => void attributes.set(key, value),
      onopentagend: () => reader.open(tag, attributes),
      onselfclosingtag: () => {
        reader.open(tag, attributes)
        if (NOT_CONTENT.test(tag)) reader.close(tag)
      },
      onclosetag: (start, end) => reader.close(name(start, end)),
      ontext: (start, end) => reader.text(html.slice(start, end)),
      ontextentity: (point) => reader.text(String.fromCodePoint(point)),
      oncdata: ignore,
      oncomment: ignore,
      ondeclaration: ignore,
      onprocessinginstruction: ignore,
      onend: ignore,
    },
  )
  tokenizer.write(html)
  tokenizer.end()
}

/** Data that is inlined as an address would fill the result. */
const target = (address = ""): string => (/^\s*(data|javascript):/i.test(address) ? "" : address.trim())

export const htmlToMarkdown = (html: string): string => {
  const parts: Array<string> = []
  // Breaks, markers and opening marks wait for the next words, so that an empty element leaves nothing.
  let breaks = 0
  let marker = ""
  let space = ""
  let marks = ""
  /** The inline elements that are open, each with what opens and what closes it. */
  const spans = new Map<string, readonly [string, string]>()
  /** The next number of each open list; undefined for one with bullets. */
  const lists: Array<number | undefined> = []
  /** An element whose text is taken whole, to be quoted or dropped. */
  let whole: { readonly tag: string; depth: number; text: string } | undefined

  const write = (words: string): void => {
    if (parts.length > 0) parts.push(breaks > 0 ? "\n".repeat(breaks) : space)
    parts.push(marker + marks + words)
    breaks = 0
    marker = ""
    space = ""
    marks = ""
  }
  const endSpan = (tag: string): void => {
    const [start, end] = spans.get(tag) ?? []
    if (start === undefined || end === undefined) return
    spans.delete(tag)
    if (marks.includes(start)) marks = marks.replace(start, "")
    else parts.push(end)
  }
  const startSpan = (tag: string, start: string, end: string): void => {
    endSpan(tag)
    spans.set(tag, [start, end])
    marks += start
  }
  const startCell = (): void => {
    space = " "
    write("|")
    space = " "
  }
  const separate = (tag: string): void => {
    const isList = tag === "ul" || tag === "ol"
    if (tag === "pre" || PARAGRAPH.test(tag) || (isList && lists.length === 0)) breaks = 2
    else if (isList || LINE.test(tag)) breaks = Math.max(breaks, 1)
  }
  const endWhole = ({ tag, text }: NonNullable<typeof whole>): void => {
    whole = undefined
    if (NOT_CONTENT.test(tag) || text.trim() === "") return
    write(tag === "pre" ? fenced(text.replace(/^\r?\n/, "")) : code(text.replace(/\s+/g, " ")))
    separate(tag)
  }

  tokenize(html, {
    open: (tag, attributes) => {
      if (whole) {
        if (tag === whole.tag) whole.depth++
        if (tag === "br") whole.text += "\n"
        return
      }
      separate(tag)
      const [emphasis, address] = [EMPHASIS.get(tag), target(attributes.get(tag === "a" ? "href" : "src"))]
      if (tag === "pre" || tag === "code" || NOT_CONTENT.test(tag)) whole = { tag, depth: 1, text: "" }
      else if (emphasis) startSpan(tag, emphasis, emphasis)
      else if (tag === "a" && address) startSpan(tag, "[", `](${address})`)
      else if (tag === "img" && (address || attributes.get("alt")))
        write(`![${attributes.get("alt") ?? ""}](${address})`)
      else if (tag === "ul" || tag === "ol") lists.push(tag === "ol" ? 1 : undefined)
      else if (tag === "td" || tag === "th") startCell()
      else if (tag === "blockquote") marker = "> "
      else if (/^h[1-6]$/.test(tag)) marker = `${"#".repeat(Number(tag[1]))} `
      else if (tag === "li") {
        const number = lists.pop()
        marker = "   ".repeat(Math.min(lists.length, MAX_INDENTS)) + (number === undefined ? "- " : `${number}. `)
        lists.push(number === undefined ? undefined : number + 1)
      }
    },
    close: (tag) => {
      if (whole) {
        if (tag === whole.tag) whole.depth--
        if (whole.depth === 0) endWhole(whole)
        return
      }
      endSpan(tag)
      if (tag === "ul" || tag === "ol") lists.pop()
      if (/^(h[1-6]|li|blockquote)$/.test(tag)) marker = ""
      if (tag === "tr" && parts.length > 0) parts.push(" |")
      separate(tag)
    },
    text: (text) => {
      if (whole) {
        whole.text += text
        return
      }
      const words = text.replace(/\s+/g, " ")
      if (words.startsWith(" ")) space = " "
      if (words.trim() !== "") write(words.trim())
      if (words.endsWith(" ")) space = " "
    },
  })
  if (whole) endWhole(whole)
  for (const tag of [...spans.keys()].toReversed()) endSpan(tag)
  return parts.join("")
}
