/**
 * Adds a property to JSON with comments, or takes one out, and leaves every other character as it is. The parser's own
 * `modify` lays the neighbouring lines out anew, and drops the comments beside what it removes.
 */
import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser"
import { lineStart } from "../files/line-ends.ts"

const treeOf = (text: string): Node | undefined => parseTree(text, [], { allowTrailingComma: true })
const endOf = ({ offset, length }: Node): number => offset + length
const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(lineStart(text, offset)))?.[0] ?? ""
const cut = (text: string, from: number, to: number): string => text.slice(0, from) + text.slice(to)

/** Where the comma after a property is, if it has one. */
const commaAfter = (text: string, property: Node): number | undefined => {
  const scanner = createScanner(text, true)
  scanner.setPosition(endOf(property))
  scanner.scan()
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined
}

const append = (text: string, object: Node, key: string, value: unknown): string => {
  const eol = text.includes("\r\n") ? "\r\n" : "\n"
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  "
  const last = object.children?.at(-1)
  const outer = indentAt(text, object.offset)
  const isOnOwnLine = last && lineStart(text, last.offset) > object.offset
  const indent = isOnOwnLine ? indentAt(text, last.offset) : outer + unit
  const lines = `${JSON.stringify(key)}: ${JSON.stringify(value, null, unit)}`.split("\n")
  const hasComma = last && commaAfter(text, last) !== undefined

  const close = endOf(object) - 1
  const at = text.slice(0, close).trimEnd().length
  const head = last && !hasComma ? `${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}` : text.slice(0, at)
  const gap = text.slice(at, close).includes("\n") ? text.slice(at, close) : eol + outer
  return `${head}${lines.map((line) => eol + indent + line).join("")}${hasComma ? "," : ""}${gap}${text.slice(close)}`
}

/** The text must be an object or be empty, and `section`, or with none the top, must not have `key` yet. */
export const addProperty = (text: string, section: string | undefined, key: string, value: unknown): string => {
  const root = treeOf(text)
  if (!root) return addProperty(`${text}${text === "" || text.endsWith("\n") ? "" : "\n"}{}\n`, section, key, value)
  if (section === undefined) return append(text, root, key, value)
  const object = findNodeAtLocation(root, [section])
  if (!object) return append(text, root, section, { [key]: value })
  if (object.type === "object") return append(text, object, key, value)
  return addProperty(`${text.slice(0, object.offset)}{}${text.slice(endOf(object))}`, section, key, value)
}

export const removeProperty = (text: string, section: string | undefined, key: string): string => {
  const root = treeOf(text)
  const property = root && findNodeAtLocation(root, section === undefined ? [key] : [section, key])?.parent
  if (!property) return text
  const siblings = property.parent?.children ?? []
  const previous = siblings[siblings.indexOf(property) - 1]
  const own = commaAfter(text, property)
  const earlier = own === undefined && previous ? commaAfter(text, previous) : undefined

  const rest = own === undefined ? text : cut(text, own, own + 1)
  const start = lineStart(rest, property.offset)
  const blankEnd = /^[ \t]*\r?\n/.exec(rest.slice(endOf(property)))?.[0]
  const hasOwnLines = blankEnd !== undefined && rest.slice(start, property.offset).trim() === ""
  const without = hasOwnLines
    ? cut(rest, start, endOf(property) + blankEnd.length)
    : cut(rest, property.offset, endOf(property))
  return earlier === undefined ? without : cut(without, earlier, earlier + 1)
}
