/** A tool call's card. */
import type { ComponentChildren, VNode } from "preact"
import { useLayoutEffect, useRef } from "preact/hooks"
import type { ToolCall } from "../../../acp/v1/wire.ts"
import { settled } from "../../../domain/text.ts"
import { Diff } from "./diff.tsx"
import { Exact } from "./exact.tsx"
import { Fold } from "./fold.tsx"
import { Icon, type IconName } from "./icon.tsx"
import { Markdown } from "./markdown.tsx"

const ICONS: Readonly<Record<string, IconName>> = {
  read: "file",
  edit: "pencil",
  execute: "prompt",
  search: "search",
  fetch: "globe",
  think: "list",
  switch_mode: "list",
}

const STATUSES = {
  pending: <Icon name="ring" label="Waiting" />,
  in_progress: <Icon name="spinner" label="Running" />,
  completed: <Icon name="check" label="Done" />,
  failed: <Icon name="cross" label="Failed" />,
}

export const Picture = ({ mimeType, data }: { readonly mimeType: string; readonly data: string }): VNode => (
  <img class="picture" alt="An attached image" src={`data:${encodeURI(mimeType)};base64,${data}`} />
)

/** Live output keeps its end in sight, unless the user has scrolled away from it. */
const Output = ({ text, isLive }: { readonly text: string; readonly isLive: boolean }): VNode => {
  const box = useRef<HTMLPreElement>(null)
  const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = (isLive && box.current) || {}
  const wasAtEnd = scrollHeight - scrollTop - clientHeight < 24
  useLayoutEffect(() => {
    if (isLive && wasAtEnd) box.current?.scrollTo(0, box.current.scrollHeight)
  }, [text])
  return (
    <pre class="output" ref={box} tabIndex={0}>
      {settled(text).trimEnd() || "No output."}
    </pre>
  )
}

const hasDiff = ({ content }: ToolCall): boolean => content?.some(({ type }) => type === "diff") ?? false

/** `isAsked` when it is shown for approval. */
export const CallContent = ({
  call,
  isAsked,
}: {
  readonly call: ToolCall
  readonly isAsked?: boolean
}): ComponentChildren =>
  call.content?.map((part) => {
    if (part.type === "diff") return <Diff diff={part} line={call.locations?.[0]?.line} />
    if (part.type !== "content") return undefined
    if (part.content.type === "image") return <Picture {...part.content} />
    const { text } = part.content
    if (call.kind === "switch_mode") return <Markdown text={text} />
    if (isAsked) return <pre class="exact">{<Exact text={text} />}</pre>
    // Beside a diff, the text only tells the model that the edit was made.
    if (hasDiff(call) && call.status === "completed") return undefined
    return <Output text={text} isLive={call.status === "in_progress"} />
  })

export const CallInput = ({ call: { rawInput = {} } }: { readonly call: ToolCall }): VNode => (
  <pre class="exact">
    <Exact text={JSON.stringify(rawInput, undefined, 2)} />
  </pre>
)

export const Call = ({ call }: { readonly call: ToolCall }): VNode => {
  const { kind = "other", status = "pending", title = "Tool", content = [] } = call
  const summary = (
    <>
      <Icon name={ICONS[kind] ?? "box"} />
      <span class="title">
        <Exact text={title} />
      </span>
      <span class="status">{STATUSES[status]}</span>
    </>
  )
  const speaksForItself =
    hasDiff(call) || status === "failed" || status === "in_progress" || kind === "execute" || kind === "switch_mode"
  return (
    <Fold class={`call ${kind} ${status}`} summary={summary} open={content.length > 0 && speaksForItself}>
      {() => (
        <>
          {(kind === "other" || content.length === 0) && <CallInput call={call} />}
          <CallContent call={call} />
        </>
      )}
    </Fold>
  )
}
