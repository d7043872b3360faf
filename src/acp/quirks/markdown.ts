/**
 * The protocol does not say which texts are Markdown, and some clients render titles, option names and a call's output
 * as such. This marks them up for those clients, so that `__init__.py` and `bash(echo *)` are shown as they are.
 * `rawInput` and `rawOutput` are never touched.
 */
import { code, fenced } from "../../domain/markdown/format.ts"
import type { ToolKind } from "../../domain/session/events.ts"
import type { PermissionRequest, SessionUpdate, ToolCall, ToolContent } from "../v1/wire.ts"

type PermissionParams = Omit<PermissionRequest, "sessionId">

export interface Markup {
  /** Large content must have been read into it. */
  readonly update: (update: SessionUpdate) => SessionUpdate
  readonly question: (question: PermissionParams) => PermissionParams
}

/** How one client wants each text. */
interface Style {
  readonly title: (text: string, kind: ToolKind | undefined) => string
  readonly optionName: (text: string) => string
}

/** Inline marks anywhere, and the marks of a heading, a quote or a list at the start of a line. */
const MARKS = /[\\`*_~[\]<&|$]|(?<=^ *)[#>+=-]|(?<=^ *\d+)[.)](?= )/gm

const escaped = (text: string): string => text.replace(MARKS, "\\$&")

const wordsAsCode = (text: string): string =>
  text.replace(/\S+/g, (word) => (escaped(word) === word ? word : code(word)))

const fencedContent = (item: ToolContent): ToolContent =>
  item.type === "content" && item.content.type === "text" && item.content.text.trim() !== ""
    ? { ...item, content: { type: "text", text: fenced(item.content.text) } }
    : item

const markupOf = ({ title, optionName }: Style): Markup => {
  const markUp = <Call extends ToolCall>(call: Call): Call => ({
    ...call,
    title: call.title && title(call.title, call.kind),
    // A proposed plan is written in Markdown.
    content: call.kind === "switch_mode" ? call.content : call.content?.map(fencedContent),
  })
  return {
    update: (update) =>
      update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update" ? markUp(update) : update,
    question: (question) => ({
      ...question,
      toolCall: markUp(question.toolCall),
      options: question.options.map((option) => ({ ...option, name: optionName(option.name) })),
    }),
  }
}

/** It shows a command as code, escapes an edit's title itself, and puts an option's name on a plain button. */
const ZED: Style = {
  title: (text, kind) => (kind === "execute" || kind === "edit" ? text : escaped(text)),
  optionName: (text) => text,
}

/**
 * A question adds the file's name, unescaped, unless it finds that in the title. It shows a command as code when it does
 * not find that there.
 */
const AGENT_SHELL: Style = {
  title: (text, kind) => (kind === "execute" ? escaped(text) : wordsAsCode(text)),
  optionName: escaped,
}

const BY_CLIENT = new Map([
  ["zed", markupOf(ZED)],
  ["agent-shell", markupOf(AGENT_SHELL)],
])

/** Undefined for a client that is sent plain text. */
export const markupFor = (clientName: string | undefined): Markup | undefined => BY_CLIENT.get(clientName ?? "")
