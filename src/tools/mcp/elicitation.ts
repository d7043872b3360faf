/** An MCP server's question, put to a front end in the best way that it has. The user is always told which server asks. */
import { Effect, Result } from "effect"
import {
  type Elicitation,
  type ElicitationAnswer,
  type Field,
  fieldsOf,
  type FieldValue,
  type FormSchema,
  NO_VALUE,
} from "../../domain/mcp/elicitation.ts"
import { linkId } from "../../domain/mcp/names.ts"
import type { EventOf } from "../../domain/session/events.ts"
import type { Choice, FrontEnd } from "../../services/front-end.ts"

type Answering = Effect.Effect<ElicitationAnswer | undefined>
/** Gives the user's words: empty for a skip, and undefined for no answer. */
type Ask = (question: string, options: ReadonlyArray<string>) => Effect.Effect<string | undefined>

const ACCEPT: ElicitationAnswer = { action: "accept" }
const DECLINE: ElicitationAnswer = { action: "decline" }
const OPENED = "I have opened it"
const LINK_CHOICES: ReadonlyArray<Choice> = [
  { id: "allow", name: OPENED, kind: "allow_once" },
  { id: "reject", name: "Decline", kind: "reject_once" },
]

const confirm = (ask: Ask, question: string, yes: string): Answering =>
  Effect.map(ask(question, [yes, "Decline"]), (answer) => {
    if (answer === undefined) return undefined
    return answer === yes ? ACCEPT : DECLINE
  })

/** Asks again until the answer fits. */
const askField = Effect.fnUntraced(function* (ask: Ask, message: string, field: Field) {
  let complaint = ""
  while (true) {
    const answer = yield* ask(`${message}\n\n${field.question}${complaint}`, field.options)
    if (answer === undefined) return "unanswered"
    if (answer === "" || (answer === NO_VALUE && !field.isRequired)) return "skipped"
    const read = field.read(answer)
    if (Result.isSuccess(read)) return { value: read.success }
    complaint = `\n\nThe answer must be ${read.failure}.`
  }
})

/** Skipping a required field, or every field, declines the form. */
const askFields = Effect.fnUntraced(function* (ask: Ask, message: string, schema: FormSchema) {
  const fields = fieldsOf(schema)
  if (fields.length === 0) return yield* confirm(ask, message, "Accept")
  const values: Array<readonly [string, FieldValue]> = []
  let isAnswered = false
  for (const field of fields) {
    const answer = yield* askField(ask, message, field)
    if (answer === "unanswered") return undefined
    if (answer === "skipped" && field.isRequired) return DECLINE
    isAnswered ||= answer !== "skipped"
    const value = answer === "skipped" ? field.fallback : answer.value
    if (value !== undefined) values.push([field.name, value])
  }
  return isAnswered ? { ...ACCEPT, content: Object.fromEntries(values) } : DECLINE
})

/** Undefined if this front end has no way to ask it. */
export const putElicitation = (
  { fill, fillWhole, openLink, choose }: FrontEnd,
  server: string,
  call: EventOf<"CallStarted">,
  request: Elicitation,
): Answering | undefined => {
  const callId = call.id
  const message = `The MCP server "${server}" asks: ${request.message}`
  const ask: Ask | undefined = fill && ((question, options) => fill({ callId, question, options }))
  if (request.mode === "form")
    return fillWhole?.({ callId, message, schema: request.schema }) ?? (ask && askFields(ask, message, request.schema))

  if (openLink) return openLink({ callId, id: linkId(server, request.id), message, url: request.url })
  const detail = `${message}\n\nTo go on, open <${request.url}>`
  if (ask) return confirm(ask, detail, OPENED)
  return choose?.({ call, detail, choices: LINK_CHOICES }).pipe(
    Effect.map((chosen) => (chosen?.id === "allow" ? ACCEPT : undefined)),
  )
}
