/** One end of a JSON-RPC connection. Agent, relay and client are all made of this. */
import { Cause, Deferred, Effect, Exit, FiberSet, Schema, Stream } from "effect"
import { oneLine } from "../../domain/text.ts"
import { type Malformed, type RequestId, RpcCodec, type RpcMessage } from "../../services/rpc-codec.ts"
import { Transport } from "../../services/transport.ts"
import { ConnectionLost, type RequestError, ProtocolError, RemoteError, toRpcError } from "./errors.ts"

/** How long an editor's open requests get to answer once its input has ended. */
export const GRACE_MS = 1200

export const CANCEL_REQUEST = "$/cancel_request"
export const isCancelParams = Schema.is(Schema.Struct({ requestId: Schema.Union([Schema.String, Schema.Finite]) }))

export interface Incoming {
  readonly method: string
  readonly params: unknown
  /** Completes if the sender takes the request back, or goes away while waiting for it. */
  readonly withdrawn: Effect.Effect<"asked" | "left">
}

/** The wait for a request's result. */
export type Answer<E = RequestError, R = never> = Effect.Effect<unknown, E, R>

/**
 * A request that is admitted now and answered later. Running it makes the request take effect, in order with others,
 * and gives the wait for the result, which holds up nobody. A prompt is admitted when its turn is queued, so a cancel
 * that follows finds it, and is answered when the turn ends.
 */
export type Admission<E = RequestError, R = never> = Effect.Effect<Answer<E, R>, E, R>

/** Does all of the work as part of the admission, so that the next message waits for the result. */
export const answerFirst = <E, R>(answer: Answer<E, R>): Admission<E, R> => Effect.map(answer, Effect.succeed)

export interface Handlers<R> {
  /** The admission runs in the read loop, so in arrival order, and must not wait. The answer is forked. */
  readonly request: (call: Incoming) => Admission<RequestError, R>
  readonly notification: (method: string, params: unknown) => Effect.Effect<void, never, R>
}

/** A request that has been sent. */
export interface Outgoing {
  readonly reply: Effect.Effect<unknown, RemoteError | ConnectionLost>
  /** Asks the other side to stop. It may still answer. */
  readonly withdraw: Effect.Effect<void>
  /** Stops waiting, and says nothing. */
  readonly forget: Effect.Effect<void>
}

export interface Peer {
  readonly open: (method: string, params: unknown) => Effect.Effect<Outgoing>
  /** Interrupting it withdraws the request. */
  readonly request: (method: string, params: unknown) => Effect.Effect<unknown, RemoteError | ConnectionLost>
  /** One notification for each of `params`. */
  readonly notify: (method: string, params: ReadonlyArray<unknown>) => Effect.Effect<void>
  readonly drained: Effect.Effect<void>
  readonly halfDuplex: boolean
  /** Reads until the input ends. Requests still open then are told so, and get `graceMs` before they are cancelled. */
  readonly serve: <R>(handlers: Handlers<R>, graceMs?: number) => Effect.Effect<void, never, R>
}

/** Gives up on an answer, with -32800, if its sender takes the request back. */
export const unlessWithdrawn = <R>({ withdrawn }: Incoming, answer: Answer<RequestError, R>): Answer<RequestError, R> =>
  Effect.raceFirst(
    answer,
    Effect.flatMap(withdrawn, (why) => (why === "asked" ? Effect.interrupt : Effect.never)),
  )

export const makePeer: Effect.Effect<Peer, never, RpcCodec | Transport> = Effect.gen(function* () {
  const codec = yield* RpcCodec
  const transport = yield* Transport
  /** Our requests that have no reply yet. */
  const awaiting = new Map<RequestId, Deferred.Deferred<unknown, RemoteError | ConnectionLost>>()
  /** Their requests that we have not answered yet, each with what completes if it is withdrawn. */
  const inFlight = new Map<RequestId, Deferred.Deferred<"asked" | "left">>()
  const lost = (): ConnectionLost => new ConnectionLost({ message: "The connection closed before the answer came." })
  let nextId = 0
  let isClosed = false

  const send = (message: RpcMessage): Effect.Effect<void> => transport.send([codec.encode(message)])
  const notify: Peer["notify"] = (method, all) =>
    transport.send(all.map((params) => codec.encode({ _tag: "Notification", method, params })))
  const refuse = (id: RequestId, { reason, message }: Pick<Malformed, "reason" | "message">): Effect.Effect<void> =>
    // With the id of a request in flight, the error would settle that one.
    send({
      _tag: "Failure",
      id: inFlight.has(id) ? null : id,
      error: toRpcError(Cause.fail(new ProtocolError({ reason, message }))),
    })

  const open: Peer["open"] = (method, params) =>
    Effect.suspend((): Effect.Effect<Outgoing> => {
      if (isClosed) return Effect.succeed({ reply: Effect.fail(lost()), withdraw: Effect.void, forget: Effect.void })
      const id = nextId++
      const reply = Deferred.makeUnsafe<unknown, RemoteError | ConnectionLost>()
      awaiting.set(id, reply)
      const withdraw = Effect.suspend(() =>
        awaiting.has(id) ? notify(CANCEL_REQUEST, [{ requestId: id }]) : Effect.void,
      )
      const forget = Effect.sync(() => void awaiting.delete(id))
      return Effect.as(send({ _tag: "Request", id, method, params }), {
        reply: Deferred.await(reply),
        withdraw,
        forget,
      })
    })

  const serve = <R>(handlers: Handlers<R>, graceMs = 0): Effect.Effect<void, never, R> =>
    Effect.gen(function* () {
      const answering = yield* FiberSet.make()

      const respond = (id: RequestId, exit: Exit.Exit<unknown, RequestError>): Effect.Effect<void> =>
        Effect.suspend(() => {
          if (!inFlight.delete(id)) return Effect.void
          if (Exit.isSuccess(exit)) return send({ _tag: "Success", id, result: exit.value })
          const error = toRpcError(exit.cause)
          const logged = Cause.hasDies(exit.cause)
            ? Effect.logError("A request failed", exit.cause)
            : Effect.logDebug(`Answered request ${id} with the error ${error.code}.`)
          return Effect.andThen(logged, send({ _tag: "Failure", id, error }))
        })

      const admit = Effect.fnUntraced(function* (id: RequestId, method: string, params: unknown) {
        if (inFlight.has(id))
          return yield* refuse(id, { reason: "invalid_request", message: `The id ${id} is still in flight.` })
        const withdrawn = Deferred.makeUnsafe<"asked" | "left">()
        inFlight.set(id, withdrawn)
        // Params can hold secrets, such as an MCP server's environment, so they are never logged.
        yield* Effect.logDebug(`Received request ${id}: ${oneLine(method, 100)}`)
        const admitted = yield* Effect.exit(handlers.request({ method, params, withdrawn: Deferred.await(withdrawn) }))
        yield* FiberSet.run(
          answering,
          Effect.flatMap(Effect.exit(Effect.flatten(admitted)), (exit) => respond(id, exit)),
        )
      })

      const receive = (message: RpcMessage | Malformed | undefined): Effect.Effect<unknown, never, R> => {
        switch (message?._tag) {
          case undefined:
            return Effect.void
          case "Malformed":
            return refuse(message.id, message)
          case "Request":
            return admit(message.id, message.method, message.params)
          case "Notification": {
            if (message.method !== CANCEL_REQUEST) {
              return Effect.ignoreCause(handlers.notification(message.method, message.params), { log: "Error" })
            }
            const withdrawn = isCancelParams(message.params) && inFlight.get(message.params.requestId)
            return withdrawn ? Deferred.succeed(withdrawn, "asked") : Effect.void
          }
          case "Success":
          case "Failure": {
            const reply = awaiting.get(message.id)
            awaiting.delete(message.id)
            if (!reply) return Effect.void
            return message._tag === "Success"
              ? Deferred.succeed(reply, message.result)
              : Deferred.fail(reply, new RemoteError(message.error))
          }
        }
      }

      yield* Effect.addFinalizer(() => Effect.sync(() => void (isClosed = true)))
      yield* Stream.runForEach(transport.lines, (line) => receive(codec.decode(line)))
      isClosed = true
      if (graceMs > 0) yield* Effect.forEach([...inFlight.values()], (withdrawn) => Deferred.succeed(withdrawn, "left"))
      yield* failAwaiting
      if (graceMs === 0) return
      yield* Effect.timeoutOption(FiberSet.awaitEmpty(answering), graceMs)
      yield* Effect.forEach([...inFlight.keys()], (id) => respond(id, Exit.interrupt()))
    }).pipe(Effect.scoped, Effect.ensuring(failAwaiting))

  const failAwaiting = Effect.suspend(() => {
    const replies = [...awaiting.values()]
    awaiting.clear()
    return Effect.forEach(replies, (reply) => Deferred.fail(reply, lost()), { discard: true })
  })

  return {
    open,
    request: (method, params) =>
      Effect.acquireUseRelease(
        open(method, params),
        ({ reply }) => reply,
        ({ withdraw, forget }) => Effect.andThen(withdraw, forget),
      ),
    notify,
    drained: transport.drained,
    halfDuplex: transport.halfDuplex,
    serve,
  }
})
