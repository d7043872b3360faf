/** What the agent's requests ask, and the answers on offer. Nothing that is being approved is shortened or hidden. */
import { Predicate } from "effect"
import type { FormRequest, FormResponse, LinkRequest, PermissionRequest, ToolCall } from "../../../acp/v1/wire.ts"
import type { Chosen } from "../../../services/front-end.ts"
import { textOfCall } from "../../view/calls.ts"
import { diffOfCall } from "../drawing/items.ts"
import { clean, fold, hang, revealed, spaced, wrap } from "../drawing/layout.ts"
import { markdown } from "../drawing/markdown.ts"
import { bold, dim, type Lines } from "../drawing/style.ts"
import type { Subject } from "../question.ts"

const code = (text: string, width: number): Lines =>
  revealed(text)
    .split("\n")
    .flatMap((line) => fold(line, width))

const about = (call: ToolCall, width: number): Lines => {
  const input = Predicate.isObject(call.rawInput) ? call.rawInput : {}
  const [diff, text] = [diffOfCall(call, width), textOfCall(call)]
  if (call.kind === "execute" && Predicate.isString(input.command)) {
    const heading = input.background === true ? "Run this command in the background?" : "Run this command?"
    return spaced([
      [bold(heading)],
      hang(dim("$ "), code(input.command, width - 2)),
      text ? wrap(revealed(text), width) : [],
    ])
  }
  const title = code(call.title ?? "", width).map(bold)
  if (diff) return spaced([title, diff.lines])
  if (text) return spaced([title, call.kind === "switch_mode" ? markdown(clean(text), width) : code(text, width)])
  // The title of a read or a fetch already ends with its one argument.
  const isBuiltIn = call.kind === "read" || call.kind === "fetch"
  const fields = Object.entries(input)
    .filter(([, value]) => !(isBuiltIn && Predicate.isString(value) && call.title?.endsWith(` ${value}`)))
    .flatMap(([name, value]) => code(`${name}: ${Predicate.isString(value) ? value : JSON.stringify(value)}`, width))
  return spaced([title, fields])
}

const LETTERS: Partial<Record<PermissionRequest["options"][number]["kind"], string>> = {
  allow_once: "y",
  reject_once: "n",
}

/** An "always" answer has no letter key, so that starting to type a word cannot choose it. */
export const permissionSubject = ({ toolCall, options, _meta }: PermissionRequest): Subject<Chosen> => {
  const rejection = _meta?.tandem.takesReason ? options.find(({ kind }) => kind === "reject_once") : undefined
  return {
    callId: toolCall.toolCallId,
    draw: (width) => about(toolCall, width),
    answers: options.map(({ optionId, name, kind }, index) => ({
      value: { id: optionId },
      name,
      keys: [String(index + 1), LETTERS[kind] ?? []].flat(),
    })),
    written: rejection && {
      answer: (reason) => ({ id: rejection.optionId, reason }),
      invitation: "Or reject it by writing why",
      effect: "rejects, with this reason",
    },
  }
}

export const linkSubject = ({ toolCallId, message, url }: LinkRequest): Subject<boolean> => ({
  callId: toolCallId,
  draw: (width) => spaced([wrap(revealed(message), width).map(bold), code(url, width)]),
  answers: [
    { value: true, name: "Open it in the browser", keys: ["1", "y"] },
    { value: false, name: "Decline", keys: ["2", "n"] },
  ],
})

const SKIP = { value: { action: "decline" }, name: "Skip the question", keys: [] } as const

export const formSubject = ({ toolCallId, message, requestedSchema }: FormRequest): Subject<FormResponse> => {
  const accept = (answer: string): FormResponse => ({ action: "accept", content: { answer } })
  const options = requestedSchema.properties.answer.enum ?? []
  return {
    callId: toolCallId,
    draw: (width) => wrap(revealed(message), width).map(bold),
    answers: [
      ...options.map((name, index) => ({ value: accept(name), name, keys: index < 9 ? [String(index + 1)] : [] })),
      ...(options.length > 0 ? [SKIP] : []),
    ],
    written: {
      answer: accept,
      invitation: options.length > 0 ? "Or write your answer" : "Write your answer",
      effect: "answers",
    },
  }
}
