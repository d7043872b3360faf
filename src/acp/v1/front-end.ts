/** An ACP client as the session sees it. Every call to it returns a value or times out; none hangs. */
import { Effect, Fiber, Option, Schema, type Scope } from "effect"
import { MAX_SPILL_BYTES } from "../../domain/limits.ts"
import type { ElicitationAnswer } from "../../domain/mcp/elicitation.ts"
import { maybe } from "../../domain/optional-fields.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import type { SessionState } from "../../domain/session/state.ts"
import { oneLine } from "../../domain/text.ts"
import {
  type Chosen,
  EditorError,
  type EditorTerminal,
  type Form,
  type FrontEnd,
  type Link,
  type PermissionQuestion,
  type WholeForm,
} from "../../services/front-end.ts"
import { markupFor } from "../quirks/markdown.ts"
import { isOutsideClientFolder, writeFailureIn } from "../quirks/others.ts"
import type { ConnectionLost, RemoteError } from "../rpc/errors.ts"
import type { Client } from "./handshake.ts"
import { hasMeta } from "./meta.ts"
import { cardOf, showDiff, textContent } from "./updates/calls.ts"
import { childSessionId, childStateUpdate } from "./updates/child-sessions.ts"
import type { PermissionRequest } from "./wire.ts"

/** A turn that is being cancelled waits only this long for the editor to confirm a kill. */
const CLEAN_UP_MS = 500
const TERMINAL_OUTPUT_BYTES = MAX_SPILL_BYTES / 32

export interface FrontEndOptions {
  readonly client: Client
  readonly sessionId: string
  readonly unattended: boolean
  readonly fileTimeoutMs: number
  /** Runs before a question, so that the client has seen what it is about. */
  readonly flush: Effect.Effect<void>
  readonly openCalls: () => SessionState["openCalls"]
}

const hasTextData = Schema.is(Schema.Struct({ data: Schema.String }))
const hasDetails = Schema.is(Schema.Struct({ data: Schema.Struct({ details: Schema.String }) }))
const isSelection = Schema.is(
  Schema.Struct({ outcome: Schema.Struct({ outcome: Schema.Literal("selected"), optionId: Schema.String }) }),
)
const hasReason = hasMeta({ reason: Schema.String })
const isFormAnswer = Schema.is(
  Schema.Union([
    Schema.Struct({ action: Schema.Literal("accept"), content: Schema.Struct({ answer: Schema.String }) }),
    Schema.Struct({ action: Schema.Literal("decline") }),
  ]),
)

const ElicitationReply = Schema.Struct({
  action: Schema.Literals(["accept", "decline", "cancel"]),
  content: maybe(
    Schema.Record(
      Schema.String,
      Schema.Union([Schema.String, Schema.Finite, Schema.Boolean, Schema.Array(Schema.String)]),
    ),
  ),
})

/** The official SDKs answer "Internal error", and put the cause in `data`. */
const causeOf = (error: { readonly message: string }): string => {
  const detail = hasTextData(error) ? error.data : hasDetails(error) && error.data.details
  return detail && !error.message.includes(detail) ? `${error.message}: ${oneLine(detail, 500)}` : error.message
}

/** The client has no such file, or serves none from outside its project. */
const isUnknownFile = (error: RemoteError | ConnectionLost): boolean =>
  error._tag === "RemoteError" && (error.code === RPC_CODE.not_found || isOutsideClientFolder(causeOf(error)))

export const frontEndFor = ({
  client,
  sessionId,
  unattended,
  fileTimeoutMs,
  flush,
  openCalls,
}: FrontEndOptions): FrontEnd => {
  const { peer, can } = client
  const request = (method: string, params: object): Effect.Effect<unknown, RemoteError | ConnectionLost> =>
    peer.request(method, { sessionId, ...params })

  const checked = <A>(
    method: string,
    schema: Schema.Decoder<A>,
    reply: Effect.Effect<unknown, RemoteError | ConnectionLost>,
  ): Effect.Effect<A, EditorError> =>
    reply.pipe(
      Effect.flatMap(Schema.decodeUnknownEffect(schema)),
      Effect.mapError(
        (error) =>
          new EditorError({
            message: `The editor failed ${method}: ${causeOf(error)}`,
            silent: error._tag === "ConnectionLost",
          }),
      ),
    )
  const inTime = <A>(method: string, call: Effect.Effect<A, EditorError>): Effect.Effect<A, EditorError> =>
    Effect.timeoutOrElse(call, {
      duration: fileTimeoutMs,
      orElse: () =>
        Effect.fail(
          new EditorError({ message: `The editor did not answer ${method} in ${fileTimeoutMs} ms.`, silent: true }),
        ),
    })
  const call = <A>(method: string, params: object, schema: Schema.Decoder<A>): Effect.Effect<A, EditorError> =>
    inTime(method, checked(method, schema, request(method, params)))

  /** A subagent's question is put in its own session, where its card is, and the client is told that it waits. */
  const requestAbout = (
    callId: string,
    method: string,
    params: object,
  ): Effect.Effect<unknown, RemoteError | ConnectionLost> => {
    const parentCall = can.subagents ? openCalls().find(({ id }) => id === callId)?.parentCall : undefined
    if (parentCall === undefined) return request(method, params)
    const report = (state: "running" | "requires_action"): Effect.Effect<void> =>
      Effect.suspend(() =>
        openCalls().some(({ id }) => id === parentCall)
          ? peer.notify("session/update", [childStateUpdate(sessionId, parentCall, { state })])
          : Effect.void,
      )
    return Effect.acquireUseRelease(
      report("requires_action"),
      () => request(method, { ...params, sessionId: childSessionId(sessionId, parentCall) }),
      () => report("running"),
    )
  }

  /** A client that has gone gives no answer at all, so that its question stays open for the others. */
  const question = (callId: string, method: string, params: object): Effect.Effect<unknown> =>
    Effect.andThen(flush, () => requestAbout(callId, method, params)).pipe(
      Effect.catchTags({ RemoteError: () => Effect.undefined, ConnectionLost: () => Effect.never }),
    )

  const choose = ({
    call: started,
    diff,
    detail,
    choices,
    takesReason,
  }: PermissionQuestion): Effect.Effect<Chosen | undefined> => {
    const params: Omit<PermissionRequest, "sessionId"> = {
      toolCall: {
        ...cardOf(started),
        ...(diff && showDiff(diff, can.echoes)),
        ...(detail && { content: [textContent(detail)] }),
      },
      options: choices
        .filter(({ isExtra }) => !isExtra || can.echoes)
        .map(({ id, name, kind }) => ({ optionId: id, name, kind })),
      _meta: takesReason && can.echoes ? { tandem: { takesReason } } : undefined,
    }
    const shown = markupFor(client.info?.name)?.question(params) ?? params
    return Effect.map(question(started.id, "session/request_permission", shown), (reply) =>
      isSelection(reply)
        ? { id: reply.outcome.optionId, reason: hasReason(reply) ? reply._meta.tandem.reason : undefined }
        : undefined,
    )
  }

  const fill = ({ callId, question: message, options, takesOther }: Form): Effect.Effect<string | undefined> => {
    const answer = { type: "string", title: "Answer", ...(options.length > 0 && { enum: options }) }
    const requestedSchema = { type: "object", properties: { answer }, required: ["answer"] }
    const _meta = takesOther && can.echoes ? { tandem: { takesOther } } : undefined
    return Effect.map(
      question(callId, "elicitation/create", { mode: "form", toolCallId: callId, message, requestedSchema, _meta }),
      (reply) => {
        if (!isFormAnswer(reply)) return undefined
        return reply.action === "accept" ? reply.content.answer : ""
      },
    )
  }

  const elicit = (toolCallId: string, params: object): Effect.Effect<ElicitationAnswer | undefined> =>
    Effect.map(question(toolCallId, "elicitation/create", { toolCallId, ...params }), (reply) => {
      const answer = Option.getOrUndefined(Schema.decodeUnknownOption(ElicitationReply)(reply))
      return answer && { action: answer.action, content: answer.content ?? undefined }
    })

  const fillWhole = ({ callId, message, schema }: WholeForm): Effect.Effect<ElicitationAnswer | undefined> =>
    elicit(callId, { mode: "form", message, requestedSchema: schema })

  const openLinks = new Set<string>()
  const openLink = ({ callId, id, message, url }: Link): Effect.Effect<ElicitationAnswer | undefined> =>
    Effect.suspend(() => {
      openLinks.add(id)
      return elicit(callId, { mode: "url", elicitationId: id, message, url })
    })
  const closeLink = (id: string): Effect.Effect<void> =>
    Effect.suspend(() =>
      openLinks.delete(id) ? peer.notify("elicitation/complete", [{ elicitationId: id }]) : Effect.void,
    )

  const readFile = (path: string): Effect.Effect<string | undefined, EditorError> => {
    const method = "fs/read_text_file"
    // The whole buffer is asked for, since avante gets `line` and `limit` wrong.
    const reply = Effect.catchIf(request(method, { path }), isUnknownFile, () => Effect.undefined)
    return Effect.map(
      inTime(method, checked(method, Schema.UndefinedOr(Schema.Struct({ content: Schema.String })), reply)),
      (file) => file?.content,
    )
  }

  const writeFile = (path: string, content: string): Effect.Effect<void, EditorError> =>
    Effect.flatMap(call("fs/write_text_file", { path, content }, Schema.Unknown), (result) => {
      const failure = writeFailureIn(result)
      return failure === undefined
        ? Effect.void
        : Effect.fail(new EditorError({ message: `The editor did not write ${path}: ${failure}` }))
    })

  const openTerminal = Effect.fnUntraced(function* (
    line: string,
    cwd: string,
    variables: Readonly<Record<string, string>>,
  ): Effect.fn.Return<EditorTerminal, EditorError, Scope.Scope> {
    const env = Object.entries(variables).map(([name, value]) => ({ name, value }))
    const params = {
      command: "bash",
      args: ["-c", `exec </dev/null; ${line}`],
      cwd,
      env,
      outputByteLimit: TERMINAL_OUTPUT_BYTES,
    }
    const cleanUp = (method: string, terminalId: string): Effect.Effect<void> =>
      Effect.ignore(Effect.timeoutOption(request(method, { terminalId }), CLEAN_UP_MS))
    // A cancel does not wait for the editor's answer, but a terminal that comes late is still stopped.
    const creating = yield* Effect.forkDetach(
      call("terminal/create", params, Schema.Struct({ terminalId: Schema.String })),
    )
    const discard = Effect.flatMap(Fiber.join(creating), (late) =>
      Effect.andThen(cleanUp("terminal/kill", late.terminalId), cleanUp("terminal/release", late.terminalId)),
    )
    const { terminalId } = yield* Effect.acquireRelease(
      Effect.onInterrupt(Fiber.join(creating), () => Effect.forkDetach(Effect.ignore(discard))),
      (created) =>
        // Zed can show a terminal only if it hears of it before the release.
        Effect.andThen(Effect.timeoutOption(flush, CLEAN_UP_MS), cleanUp("terminal/release", created.terminalId)),
      { interruptible: true },
    )
    const Status = Schema.Struct({ exitCode: maybe(Schema.Int), signal: maybe(Schema.String) })
    return {
      id: terminalId,
      exit: Effect.map(
        checked("terminal/wait_for_exit", Status, request("terminal/wait_for_exit", { terminalId })),
        (status) => ({
          code: status.exitCode ?? undefined,
          signal: status.signal ?? undefined,
        }),
      ),
      output: Effect.map(
        call("terminal/output", { terminalId }, Schema.Struct({ output: Schema.String })),
        ({ output }) => output,
      ),
      kill: cleanUp("terminal/kill", terminalId),
    }
  })

  return {
    id: client.id,
    unattended,
    halfDuplex: client.halfDuplex,
    choose: client.halfDuplex ? undefined : choose,
    fill: can.forms ? fill : undefined,
    // Tandem's own front ends draw one field at a time.
    fillWhole: can.forms && !can.echoes ? fillWhole : undefined,
    openLink: can.links ? openLink : undefined,
    closeLink,
    readFile: can.readFiles ? readFile : undefined,
    writeFile: can.writeFiles ? writeFile : undefined,
    openTerminal: can.terminals ? openTerminal : undefined,
  }
}
