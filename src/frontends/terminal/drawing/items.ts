/** How each thing in a conversation looks. */
import type { PlanEntry, ToolCall } from "../../../acp/v1/wire.ts"
import { TERMINAL_DIFF_LINES, TERMINAL_OUTPUT_LINES, TERMINAL_OWN_OUTPUT_LINES } from "../../../domain/limits.ts"
import { basename } from "../../../domain/path.ts"
import { type Prompt, readings } from "../../../domain/prompt.ts"
import { count, settled } from "../../../domain/text.ts"
import { isOver, textOfCall } from "../../view/calls.ts"
import { changeIn } from "../../view/patch.ts"
import { type CallItem, callsUnder, type Item, type View } from "../../view/view.ts"
import { type DrawnDiff, drawDiff } from "./diff.ts"
import { clean, fit, fold, hang, label, shortened, wrap } from "./layout.ts"
import { markdown } from "./markdown.ts"
import { accent, bold, dim, green, italic, type Lines, plain, red, struck, yellow } from "./style.ts"

const SUBAGENT_CALLS_LIVE = 4

const textOfPrompt = (prompt: Prompt): string =>
  prompt
    .map((block) => {
      if (block.type === "text") return block.text
      if (block.type === "image") return "[image]"
      if (block.type === "resource_link") return `@${block.name}`
      const { path = block.resource.uri, lines } = readings(block).at(0) ?? {}
      return `@${basename(path)}${lines ? `:${lines}` : ""}`
    })
    .reduce((text, part) => (/\S$/.test(text) && /^\S/.test(part) ? `${text} ${part}` : text + part), "")

/** A prompt without the attachments that follow its text. */
const wordBlocks = (prompt: Prompt): Prompt =>
  prompt.slice(0, prompt.findLastIndex(({ type }) => type === "text") + 1 || undefined)

export const wordsOf = (prompt: Prompt): string => textOfPrompt(wordBlocks(prompt))

const drawPrompt = (prompt: Prompt, width: number): Lines => {
  const attached = prompt
    .slice(wordBlocks(prompt).length)
    .map((block) => label(textOfPrompt([block]).replace(/^@/, "")))
  return hang(`${bold(accent("›"))} `, [
    ...wrap(clean(wordsOf(prompt)).trimEnd(), width - 2).map(bold),
    ...(attached.length > 0 ? hang("+ ", wrap(attached.join(", "), width - 4)).map(dim) : []),
  ])
}

export const diffOfCall = (call: ToolCall, width: number): DrawnDiff | undefined => {
  const change = changeIn(call)
  return change && drawDiff(change, width)
}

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

/** The user asked for this output, so it is not dimmed, and hardly shortened. The prompt above it has the command. */
const drawOwnCommand = (call: ToolCall, width: number, whole: boolean): Lines => {
  const lines = clean(settled(textOfCall(call)))
    .trimEnd()
    .split("\n")
  const shown = shortened(
    lines.flatMap((line) => fold(line, width - 4)),
    whole ? Infinity : TERMINAL_OWN_OUTPUT_LINES,
    "tail",
  )
  const bar = `  ${(call.status === "failed" ? red : dim)("│")} `
  return textOfCall(call) === "" ? [] : hang(bar, shown, bar)
}

export interface CallStyle {
  /** Marks a call that is running. */
  readonly spinner?: string
  /** Leaves nothing out. */
  readonly whole?: boolean
  /** Its subagent's calls. */
  readonly under?: ReadonlyArray<CallItem>
}

/** While a subagent works, its latest calls. Afterwards all of them, with output only where it is a diff or a failure. */
const drawUnder = (parent: ToolCall, width: number, { under = [], spinner, whole }: CallStyle): Lines => {
  if (whole) return under.flatMap((item) => drawCall(item, width, { whole }))
  const brief = (item: CallItem): Lines =>
    drawCall({ ...item, call: { ...item.call, content: [] } }, width, { spinner })
  if (isOver(parent))
    return under.flatMap((item) =>
      item.call.status === "failed" || item.call.kind === "edit" ? drawCall(item, width) : brief(item),
    )
  const earlier = under.length - SUBAGENT_CALLS_LIVE
  return [
    ...(earlier > 0 ? [dim(`… ${count(earlier, "earlier call")}`)] : []),
    ...under.slice(-SUBAGENT_CALLS_LIVE).flatMap(brief),
  ]
}

export const drawCall = ({ call, byUser }: CallItem, width: number, style: CallStyle = {}): Lines => {
  const { spinner = dim("○"), whole = false, under = [] } = style
  if (byUser) return drawOwnCommand(call, width, whole)
  const mark = { pending: dim("○"), in_progress: spinner, completed: green("✓"), failed: red("✗") }[
    call.status ?? "pending"
  ]
  const diff = call.status === "completed" ? diffOfCall(call, width - 2) : undefined
  const title = whole ? clean(call.title ?? "") : label(call.title ?? "")
  const heading = `${call.kind === "execute" ? dim("$ ") : ""}${title}${diff?.tally ? `  ${diff.tally}` : ""}`
  // Until it ends, a subagent's output is only the titles of its calls.
  const output = under.length > 0 && !isOver(call) ? [] : bodyOf(call, width - 4, whole)
  const body = diff
    ? shortened(diff.lines, whole ? Infinity : TERMINAL_DIFF_LINES, "head")
    : [...drawUnder(call, width - 2, style), ...hang(dim("│ "), output, dim("│ "))]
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
      return drawPrompt(item.prompt, width)
    case "agent":
      return hang("  ", markdown(clean(item.text), width - 2))
    case "thought": {
      const lines = whole ? wrap(clean(item.text).trim(), width - 2) : [fit(label(item.text), width - 2)]
      return item.text.trim() === "" ? [] : hang("∴ ", lines.map(italic)).map(dim)
    }
    case "call":
      return drawCall(item, width, { whole })
    case "notice": {
      const [mark, paint] = NOTICES[item.severity]
      return hang(`${mark} `, wrap(clean(item.text), width - 2).map(paint))
    }
  }
}

/** The latest thought or finished call, in full. A subagent that has finished comes with all of its calls. */
export const drawLatest = (view: View, width: number): Lines => {
  const item = view.items.findLast((one) => one.kind === "thought" || (one.kind === "call" && isOver(one.call)))
  const index = (item?.kind === "call" ? item.parent : undefined) ?? -1
  const parent = view.items[index]
  if (parent?.kind === "call" && isOver(parent.call))
    return drawCall(parent, width, { whole: true, under: callsUnder(view, index) })
  return item ? drawItem(item, width, true) : []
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
