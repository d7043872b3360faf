/** Syntax colouring for blocks of code. */
import { MAX_HIGHLIGHT_CHARS } from "../../../domain/limits.ts"
import { grammars, type SyntaxNode } from "./grammars.js"
import { accent, dim, green, magenta, type Paint, plain, red } from "./style.ts"

const PAINTS: Readonly<Record<string, Paint>> = {
  "hljs-keyword": magenta,
  "hljs-name": magenta,
  "hljs-string": green,
  "hljs-regexp": green,
  "hljs-addition": green,
  "hljs-deletion": red,
  "hljs-number": accent,
  "hljs-literal": accent,
  "hljs-title": accent,
  "hljs-attr": accent,
  "hljs-built_in": accent,
  "hljs-comment": dim,
}

/** Each line is styled by itself, since lines are printed one by one. */
const draw = (node: SyntaxNode): string => {
  if (node.type === "text") return node.value
  const paint = PAINTS[node.properties.className[0] ?? ""] ?? plain
  return node.children.map(draw).join("").split("\n").map(paint).join("\n")
}

export const highlighted = (code: string, language: string): string =>
  code.length <= MAX_HIGHLIGHT_CHARS && grammars.registered(language)
    ? grammars.highlight(language, code).children.map(draw).join("")
    : code
