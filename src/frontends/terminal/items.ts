/** How each thing in a conversation looks. */
import type { PlanEntry, ToolCall } from "../../acp/v1/wire.ts"
import { TERMINAL_DIFF_LINES, TERMINAL_OUTPUT_LINES } from "../../domain/limits.ts"
import type { Prompt } from "../../domain/prompt.ts"
import { settled } from "../../domain/text.ts"
import type { Item } from "../view/view.ts"
import { type DrawnDiff, drawDiff } from "./diff.ts"
import { clean, fit, fold, hang, label, shortened, wrap } from "./layout.ts"
import { markdown } from "./markdown.ts"
import { accent, bold, dim, green, italic, type Lines, plain, red, struck, yellow } from "./style.ts"

export const textOfPrompt = (prompt: Prompt): string =>
  prompt
    .map((block) => {
      if (block.type === "text") return block.text
      if (block.type === "image") return "[image]"
      return `@${block.type === "resource_link" ? block.name : block.resource.uri.split("/").at(-1)}`
    })
    .reduce((text, part) => (/\S$/.test(text) && /^\S/.test(part) ? `${text} ${part}` : text + part), "")

export const textOfCall = ({ content = [] }: ToolCall): string =>
  content
    .flatMap((part) => (part.type === "content" && part.content.type === "text" ? part.content.text : []))
    .join("\n")

export const diffOfCall = ({ content, locations }: ToolCall, width: number): DrawnDiff | undefined => {
  const diff = content?.find((part) => part.type === "diff")
  return diff && drawDiff(diff.oldText ?? "", diff.newText, locations?.[0]?.line, width)
}

export const isOver = ({ status }: ToolCall): boolean => status === "completed" || status === "failed"

const bodyOf = (call: ToolCall, width: number, whole: boolean): Lines => {
  const text = clean(settled(textOfCall(call)))
    .replace(/^\n+/, "")
    .trimEnd()
  const isQuiet = call.status !== "failed" && (call.kind === "read" || call.kind === "think" || call.kind === "fetch")
  if (text === "" || (isQuiet && !whole)) return []
  if (call.kind === "switch_mode") return isOver(call) ? markdown(text, width) : []
  const lines = text.split("\n")
  const isCode = call.kind === "execute" || (call.kind === "search" && call.status !== "failed")
  const rows = (line: string): Lines => (isCode ? fold(line, width) : wrap(line, width))
  if (whole) return lines.flatMap(rows).map(dim)
  const keep = call.kind === "execute" || !isOver(call) ? "tail" : "head"
  const shown = isCode ? lines.map((line) => line.slice(0, width * 4)) : lines.flatMap(rows)
  return shortened(shown, TERMINAL_OUTPUT_LINES, keep).map((line) => dim(fit(line, width)))
}

/** `spinner` marks a call that is running. `whole` leaves nothing out. */
export const drawCall = (call: ToolCall, width: number, spinner: string, whole = false): Lines => {
  const mark = { pending: dim("○"), in_progress: spinner, completed: green("✓"), failed: red("✗") }[
    call.status ?? "pending"
  ]
  const diff = call.status === "completed" ? diffOfCall(call, width - 2) : undefined
  const title = whole ? clean(call.title ?? "") : label(call.title ?? "")
  const heading = `${call.kind === "execute" ? dim("$ ") : ""}${title}${diff?.tally ? `  ${diff.tally}` : ""}`
  const body = diff
    ? shortened(diff.lines, whole ? Infinity : TERMINAL_DIFF_LINES, "head")
    : hang(dim("│ "), bodyOf(call, width - 4, whole), dim("│ "))
  return [...hang(`${mark} `, wrap(heading, width - 2)), ...hang("  ", body)]
}

const NOTICES = {
  info: [dim("·"), dim],
  warning: [bold(yellow("!")), plain],
  error: [bold(red("!")), red],
} as const

export const drawItem = (item: Item, width: number, whole = false): Lines => {
  switch (item.kind) {
    case "user":
      return hang(`${bold(accent("›"))} `, wrap(clean(textOfPrompt(item.prompt)), width - 2).map(bold))
    case "agent":
      return hang("  ", markdown(clean(item.text), width - 2))
    case "thought": {
      const lines = whole ? wrap(clean(item.text).trim(), width - 2) : [fit(label(item.text), width - 2)]
      return item.text.trim() === "" ? [] : hang("∴ ", lines.map(italic)).map(dim)
    }
    case "call":
      return drawCall(item.call, width, dim("○"), whole)
    case "notice": {
      const [mark, paint] = NOTICES[item.severity]
      return hang(`${mark} `, wrap(clean(item.text), width - 2).map(paint))
    }
  }
}

const STEPS = {
  pending: [dim("□"), plain],
  in_progress: [accent("◧"), bold],
  completed: [green("■"), (text: string) => dim(struck(text))],
} as const

export const drawPlan = (plan: ReadonlyArray<PlanEntry>, width: number): Lines => {
  const done = plan.filter(({ status }) => status === "completed").length
  const steps = plan.flatMap(({ content, status }) => {
    const [mark, paint] = STEPS[status]
    return hang(`  ${mark} `, wrap(label(content), width - 4).map(paint))
  })
  return steps.length === 0 ? [] : [`${dim("≡")} Plan  ${dim(`${done} of ${plan.length} done`)}`, ...steps]
}
