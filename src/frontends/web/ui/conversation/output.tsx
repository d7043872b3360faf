/** A call's text. It has no scrollbar of its own, so a swipe always moves the conversation. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import { count, head, settled, tail } from "../../../../domain/text.ts"
import { More } from "../fold.tsx"

const SHOWN_LINES = 12
const SHOWN_CHARS = 1000

interface Props {
  readonly text: string
  /** The part that shows at first. A command ends on what matters. */
  readonly keep: "start" | "end"
}

export const Output = ({ text, keep }: Props): VNode => {
  /** The text as it was when opened. Live output loses its start as it grows, which would move what is being read. */
  const [opened, setOpened] = useState<string>()
  const whole = settled(opened ?? text).trimEnd()
  const lines = whole.split("\n")
  const part =
    keep === "end"
      ? tail(lines.slice(-SHOWN_LINES).join("\n"), SHOWN_CHARS)
      : head(lines.slice(0, SHOWN_LINES).join("\n"), SHOWN_CHARS)
  const hidden = lines.length - part.split("\n").length
  const more = opened === undefined && part !== whole && (
    <More onClick={() => setOpened(text)}>
      Show {hidden > 0 ? count(hidden, keep === "end" ? "earlier line" : "more line") : "all"}
    </More>
  )
  return (
    <div tabIndex={-1}>
      {keep === "end" && more}
      <pre class="output">{(opened === undefined ? part : whole) || "No output."}</pre>
      {keep === "start" && more}
      {opened !== undefined && opened !== text && <More onClick={() => setOpened(text)}>Show the latest output</More>}
    </div>
  )
}
