/** Splits a view into what is final, which is printed once and becomes scrollback, and what is still changing. */
import type { PlanEntry } from "../../../acp/v1/wire.ts"
import { tail } from "../../../domain/text.ts"
import { isOver } from "../../view/calls.ts"
import { type CallItem, callsUnder, type Item, type View } from "../../view/view.ts"
import { drawCall, drawItem, drawPlan } from "./items.ts"
import { clean, hang, spaced, wrap } from "./layout.ts"
import { finishedLength } from "./markdown.ts"
import { dim, italic, type Lines } from "./style.ts"

const THOUGHT_LINES = 3
/** More than a screen holds. An unfinished block is drawn at every frame, so only this much of it is. */
const LIVE_CHARS = 20_000

export interface Block {
  readonly lines: Lines
  readonly isCall?: boolean
  /** It belongs to the block before it, and follows with no gap. */
  readonly isAttached?: boolean
}

export interface Transcript {
  /** The blocks that have become final since the last call. */
  readonly settle: (view: View, width: number) => ReadonlyArray<Block>
  /** The rest, less the call that a question is showing. */
  readonly live: (view: View, width: number, spinner: string, hiddenCall: string | undefined) => Lines
}

export const makeTranscript = (): Transcript => {
  let seen = 0
  /** Indexes of items that are not final. A slow call does not hold back what comes after it. */
  let open: ReadonlyArray<number> = []
  /** How much of the reply that is streaming has been printed. */
  let printed = { index: -1, length: 0 }
  let printedPlan: ReadonlyArray<PlanEntry> = []

  const unprinted = (index: number, text: string): string =>
    clean(text).slice(printed.index === index ? printed.length : 0)

  const isFinal = (view: View, item: Item, index: number): boolean =>
    item.kind === "call"
      ? isOver(item.call)
      : item.kind === "notice" || view.atBoundary || index < view.items.length - 1

  const settle: Transcript["settle"] = (view, width) => {
    const blocks: Array<Block> = []
    const fresh = Array.from({ length: view.items.length - seen }, (_, index) => seen + index)
    seen = view.items.length
    const unsettled = new Set([...open, ...fresh])
    open = [...unsettled].filter((index) => {
      const item = view.items[index]
      if (item === undefined) return false
      // A subagent's call is drawn with its parent, unless that has been printed already.
      if (item.kind === "call" && item.parent !== undefined && unsettled.has(item.parent)) return false
      const final = isFinal(view, item, index)
      if (item.kind === "agent") {
        const rest = unprinted(index, item.text)
        const length = final ? rest.length : finishedLength(rest)
        blocks.push({ lines: drawItem({ kind: "agent", text: rest.slice(0, length) }, width) })
        printed = { index, length: (printed.index === index ? printed.length : 0) + length }
      } else if (final && item.kind === "call") {
        const lines = drawCall(item, width, { under: callsUnder(view, index) })
        blocks.push({ lines, isCall: true, isAttached: item.byUser })
      } else if (final) blocks.push({ lines: drawItem(item, width) })
      return !final
    })
    if (!view.running && view.plan !== printedPlan) {
      printedPlan = view.plan
      blocks.push({ lines: drawPlan(view.plan, width) })
    }
    return blocks
  }

  const live: Transcript["live"] = (view, width, spinner, hiddenCall) => {
    const calls = open.flatMap((index) => {
      const item = view.items[index]
      const isShown = ({ call }: CallItem): boolean => call.toolCallId !== hiddenCall
      if (item?.kind !== "call" || !isShown(item)) return []
      return drawCall(item, width, { spinner, under: callsUnder(view, index).filter(isShown) })
    })
    const index = open.at(-1) ?? -1
    const item = view.items[index]
    const growing = (): Lines => {
      if (item === undefined || item.kind === "call") return []
      if (item.kind === "agent")
        return drawItem({ ...item, text: tail(unprinted(index, item.text), LIVE_CHARS) }, width)
      if (item.kind !== "thought") return drawItem(item, width)
      const lines = wrap(clean(tail(item.text, LIVE_CHARS)).trim().replace(/\n+/g, "\n"), width - 2)
      return hang("∴ ", lines.slice(-THOUGHT_LINES).map(italic)).map(dim)
    }
    return spaced([calls, growing(), view.plan === printedPlan ? [] : drawPlan(view.plan, width)])
  }

  return { settle, live }
}
