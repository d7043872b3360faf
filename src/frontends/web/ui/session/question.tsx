/** The question that the turn is waiting on. */
import type { VNode } from "preact"
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks"
import type { FormRequest, FormResponse, PermissionRequest, ToolCall } from "../../../../acp/v1/wire.ts"
import type { PendingQuestion } from "../../open-session.ts"
import { useDraft } from "../composer/draft.ts"
import { CallContent, CallInput, usePatch } from "../conversation/call.tsx"
import { Counts } from "../conversation/diff.tsx"
import { Exact } from "../conversation/exact.tsx"
import { Markdown } from "../conversation/markdown.tsx"
import { Icon } from "../icon.tsx"

/** A tap meant for the last question, or for what was there before, must not answer this one. */
const SETTLE_MS = 400

const HEADINGS: Readonly<Record<string, string>> = {
  execute: "Run this command?",
  edit: "Make this change?",
  read: "Read this file?",
  fetch: "Fetch this page?",
  search: "Run this search?",
}

const BUTTON_LOOKS = {
  allow_once: "button primary",
  reject_once: "button",
  allow_always: "button quiet",
  reject_always: "button quiet",
}

const headingOf = ({ kind = "other", title, content }: ToolCall): string =>
  HEADINGS[kind] ?? (content && title ? title : "Use this tool?")

export const spokenQuestion = (question: PendingQuestion): string =>
  question.method === "elicitation/create"
    ? question.params.message
    : `${headingOf(question.params.toolCall)} ${question.params.toolCall.title ?? ""}`

interface Props<Params, Result> {
  readonly params: Params
  readonly isReady: boolean
  readonly answer: (result: Result) => void
}

const Permission = ({ params: { toolCall, options }, isReady, answer }: Props<PermissionRequest, object>): VNode => {
  const { kind, title = "", content } = toolCall
  const [heading, lines] = [headingOf(toolCall), title.split("\n").length]
  const patch = usePatch(toolCall)
  const choices = (lasting: boolean): ReadonlyArray<VNode> =>
    options
      .filter((option) => option.kind.endsWith("always") === lasting)
      .map((option) => (
        <button
          type="button"
          class={BUTTON_LOOKS[option.kind]}
          aria-disabled={!isReady}
          onClick={() => answer({ outcome: { outcome: "selected", optionId: option.optionId } })}
        >
          <Exact text={option.name} />
        </button>
      ))
  return (
    <>
      <h2>
        {heading} {lines > 1 && <small>{lines} lines</small>}
        {patch && <Counts {...patch} />}
      </h2>
      <div class="subject">
        {heading !== title && (
          <pre class={`exact ${kind}`}>
            <Exact text={title} />
          </pre>
        )}
        {content ? (
          <CallContent call={toolCall} patch={patch} isAsked />
        ) : (
          kind === "other" && <CallInput call={toolCall} />
        )}
      </div>
      <div class="choices">{choices(false)}</div>
      <div class="choices lasting">{choices(true)}</div>
    </>
  )
}

const Form = ({ params, isReady, answer }: Props<FormRequest, FormResponse>): VNode => {
  const [text, setText] = useDraft(params.toolCallId)
  const options = params.requestedSchema.properties.answer.enum
  const accept = (given: string): void => answer({ action: "accept", content: { answer: given } })
  const submit = (event: Event): void => {
    event.preventDefault()
    accept(text)
  }
  return (
    <>
      <h2>Tandem asks</h2>
      <div class="subject bare">
        <Markdown text={params.message} />
        {options?.map((option) => (
          <button type="button" class="button" aria-disabled={!isReady} onClick={() => accept(option)}>
            {option}
          </button>
        ))}
      </div>
      <form class="choices" onSubmit={submit}>
        {(!options || params._meta?.tandem.takesOther) && (
          <>
            <input
              aria-label="Your answer"
              placeholder={options && "Another answer"}
              required
              value={text}
              onInput={(e) => setText(e.currentTarget.value)}
            />
            <button class={options ? "button" : "button primary"} aria-disabled={!isReady}>
              Answer
            </button>
          </>
        )}
        <button
          type="button"
          class="button quiet"
          aria-disabled={!isReady}
          onClick={() => answer({ action: "decline" })}
        >
          Skip
        </button>
      </form>
    </>
  )
}

/** It takes the focus only from someone who is not typing, and never onto a button that a stray key would press. */
export const QuestionPanel = ({
  question,
  onLeave,
}: {
  readonly question: PendingQuestion
  readonly onLeave: () => void
}): VNode => {
  const panel = useRef<HTMLElement>(null)
  const [isReady, setReady] = useState(false)
  const [isFolded, setFolded] = useState(false)
  useEffect(() => {
    const timer = isFolded ? undefined : setTimeout(() => setReady(true), SETTLE_MS)
    return () => clearTimeout(timer)
  }, [isFolded])
  const toggle = (): void => {
    setReady(false)
    setFolded(!isFolded)
  }
  useLayoutEffect(() => {
    const [element, focused] = [panel.current, document.activeElement]
    if (!(focused instanceof HTMLTextAreaElement && focused.value !== "")) element?.focus({ preventScroll: true })
    return () => void (element?.contains(document.activeElement) && onLeave())
  }, [])
  const answer = (result: object): void => void (isReady && question.answer(result))
  return (
    <section class={isFolded ? "question is-folded" : "question"} aria-label="Question" tabIndex={-1} ref={panel}>
      {question.method === "elicitation/create" ? (
        <Form params={question.params} isReady={isReady} answer={answer} />
      ) : (
        <Permission params={question.params} isReady={isReady} answer={answer} />
      )}
      <button
        type="button"
        class="icon-button fold-question"
        aria-label={isFolded ? "Show the question" : "Fold the question"}
        aria-expanded={!isFolded}
        onClick={toggle}
      >
        <Icon name="chevron" />
      </button>
    </section>
  )
}
