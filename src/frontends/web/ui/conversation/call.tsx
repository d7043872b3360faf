/** A tool call's card. */
import type { ComponentChildren, VNode } from "preact"
import { useMemo } from "preact/hooks"
import type { ToolCall } from "../../../../acp/v1/wire.ts"
import { count } from "../../../../domain/text.ts"
import { isOver, textOfCall } from "../../../view/calls.ts"
import { changeIn, type Patch, patchOf } from "../../../view/patch.ts"
import { Fold } from "../fold.tsx"
import { Icon, type IconName } from "../icon.tsx"
import { Counts, Diff } from "./diff.tsx"
import { Exact, PathTitle } from "./exact.tsx"
import { Markdown } from "./markdown.tsx"
import { Output } from "./output.tsx"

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

export const usePatch = (call: ToolCall): Patch | undefined =>
  useMemo(() => {
    const change = changeIn(call)
    return change && patchOf(change)
  }, [call.content])

interface ContentProps {
  readonly call: ToolCall
  readonly patch: Patch | undefined
  /** It is shown for approval. */
  readonly isAsked?: boolean
}

export const CallContent = ({ call, patch, isAsked }: ContentProps): ComponentChildren =>
  call.content?.map((part) => {
    if (part.type === "diff") return patch && <Diff patch={patch} name={part.path} isWhole={isAsked} />
    if (part.type !== "content") return undefined
    if (part.content.type === "image") return <Picture {...part.content} />
    const { text } = part.content
    if (call.kind === "switch_mode") return <Markdown text={text} />
    if (isAsked) return <pre class="exact">{<Exact text={text} />}</pre>
    // Beside a diff, the text only tells the model that the edit was made.
    if (patch) return call.status === "failed" && <p class="remark failure">{text}</p>
    return <Output text={text} keep={call.kind === "execute" || !isOver(call) ? "end" : "start"} />
  })

export const CallInput = ({ call: { rawInput = {} } }: { readonly call: ToolCall }): VNode => (
  <pre class="exact">
    <Exact text={JSON.stringify(rawInput, undefined, 2)} />
  </pre>
)

const Title = ({ call: { kind, title = "Tool" } }: { readonly call: ToolCall }): VNode =>
  kind === "read" || kind === "edit" ? (
    <PathTitle text={title} />
  ) : (
    <span class="title">
      <Exact text={title} />
    </span>
  )

const Status = ({ call: { status = "pending" } }: { readonly call: ToolCall }): VNode => (
  <span class="status">{STATUSES[status]}</span>
)

/** The model's question and its answer, with nothing to open. */
const Asked = ({ call }: { readonly call: ToolCall }): VNode => (
  <div class="call asked">
    <h3 class="label">Tandem asked</h3>
    <Markdown text={call.title ?? ""} />
    {isOver(call) && (
      <p class="answer">
        <span class="spoken">Answer: </span>
        {textOfCall(call)}
      </p>
    )}
  </div>
)

const Tool = ({ call }: { readonly call: ToolCall }): VNode => {
  const { kind = "other", status = "pending", content = [] } = call
  const patch = usePatch(call)
  const summary = (
    <>
      <Icon name={ICONS[kind] ?? "box"} />
      <Title call={call} />
      {patch && <Counts {...patch} />}
      <Status call={call} />
    </>
  )
  const speaksForItself =
    patch !== undefined ||
    status === "failed" ||
    status === "in_progress" ||
    kind === "execute" ||
    kind === "switch_mode"
  return (
    <Fold class={`call ${kind} ${status}`} summary={summary} open={content.length > 0 && speaksForItself}>
      {() => (
        <>
          {(kind === "other" || content.length === 0) && <CallInput call={call} />}
          <CallContent call={call} patch={patch} />
        </>
      )}
    </Fold>
  )
}

export const Call = ({ call }: { readonly call: ToolCall }): VNode =>
  call.name === "ask" && call.status !== "failed" ? <Asked call={call} /> : <Tool call={call} />

const briefOf = ({ rawInput: input }: ToolCall): string | undefined =>
  input instanceof Object && "prompt" in input && typeof input.prompt === "string" ? input.prompt : undefined

interface SubagentProps {
  readonly call: ToolCall
  /** The cards of its own calls. */
  readonly calls: ReadonlyArray<VNode>
}

/** Its calls show while it works, and then fold away for its answer. */
export const Subagent = ({ call, calls }: SubagentProps): VNode => {
  const brief = briefOf(call)
  const summary = (
    <>
      <span class="label">Subagent</span>
      <Title call={call} />
      <Status call={call} />
    </>
  )
  return (
    <Fold class={`call subagent ${call.status ?? "pending"}`} summary={summary} open>
      {() => (
        <>
          {brief && (
            <Fold class="part" summary={["Brief", <span class="title">{brief}</span>]}>
              {() => <Markdown text={brief} />}
            </Fold>
          )}
          {calls.length > 0 && (
            <Fold
              class="part steps"
              summary={[count(calls.length, "call"), <span class="title" />]}
              open={!isOver(call)}
            >
              {() => calls}
            </Fold>
          )}
          {isOver(call) && <Markdown text={textOfCall(call)} />}
        </>
      )}
    </Fold>
  )
}
