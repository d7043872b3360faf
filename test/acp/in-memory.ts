/** Agents and clients in one process, joined by memory transports, for tests that run on `TestClock`. */
import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Context, Effect, Exit, Latch, Layer, Queue, Scope, Stream } from "effect"
import { makePeer, unlessWithdrawn } from "../../src/acp/rpc/peer.ts"
import { serveConnection } from "../../src/acp/v1/connection.ts"
import { memoryStore } from "../../src/layers/store/memory-store.ts"
import { memoryTransports } from "../../src/layers/transport/memory.ts"
import { HeldElsewhere, SessionLocks } from "../../src/services/session-locks.ts"
import { SessionStore } from "../../src/services/session-store.ts"
import { Transport } from "../../src/services/transport.ts"
import { type ScriptStep, testLayer } from "../../src/testing.ts"

export const texts = (...all: Array<string>) => all.map((text) => ({ type: "text", text }))

export const projectFolder = Effect.acquireRelease(
  Effect.sync(() => realpathSync(mkdtempSync(join(tmpdir(), "tandem-acp-")))),
  (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true })),
)

/** A client that sends its params as they are given. `answers` has its reply to each of the agent's methods. */
export const rawClient = Effect.fnUntraced(function* (hello: object = {}, answers = {}) {
  const { agent, client } = yield* memoryTransports()
  yield* Effect.forkScoped(Effect.provideService(serveConnection("guest"), Transport, agent))
  const peer = yield* Effect.provideService(makePeer, Transport, client)
  const updates = []
  const unread = yield* Queue.make()
  yield* Effect.forkScoped(
    peer.serve({
      request: (call) => Effect.succeed(unlessWithdrawn(call, answers[call.method](call.params))),
      notification: (_, params) => Effect.suspend(() => (updates.push(params), Queue.offer(unread, params))),
    }),
  )
  const text = (kind = "agent_message_chunk") =>
    updates.map(({ update }) => (update.sessionUpdate === kind ? (update.content.text ?? "") : "")).join("")
  return {
    introduction: yield* peer.request("initialize", { protocolVersion: 1, ...hello }),
    peer,
    request: peer.request,
    prompt: (sessionId: string, ...words: Array<string>) =>
      peer.request("session/prompt", { sessionId, prompt: texts(...words) }),
    updates,
    text,
    /** Waits, update by update, until the agent has said `words`. */
    hears: Effect.fnUntraced(function* (words: string) {
      while (!text().includes(words)) yield* Queue.take(unread)
    }),
  }
})

/**
 * Gives a way to start agents that share sessions, as the processes of one machine do. `toRelays` rewrites each line
 * that an agent sends as a holder.
 */
export const machine = Effect.gen(function* () {
  const store = Context.get(yield* Layer.build(memoryStore), SessionStore)
  const holders = new Map<string, HeldElsewhere>()

  return Effect.fnUntraced(function* (
    name: string,
    script: Array<ScriptStep> = [],
    { reachable = true, toRelays = String } = {},
  ) {
    const awake = yield* Latch.make(true)
    /** The lines that relays sent while it was suspended. */
    const heldUp = yield* Queue.make()
    const whenAwake = (line) => (awake.isOpen() ? Effect.void : Effect.andThen(Queue.offer(heldUp, line), awake.await))

    const sockets = yield* Scope.make()

    const claim = Effect.fnUntraced(function* (id: string) {
      if (holders.has(id)) return yield* holders.get(id)
      const links = yield* Queue.make()
      const dial = Effect.gen(function* () {
        const { agent: relayEnd, client: holderEnd, hangUp } = yield* memoryTransports()
        const gated = {
          ...holderEnd,
          lines: Stream.tap(holderEnd.lines, whenAwake),
          send: (lines) => holderEnd.send(lines.map(toRelays)),
        }
        yield* Queue.offer(links, Effect.succeed(gated))
        yield* Scope.addFinalizer(sockets, hangUp)
        return relayEnd
      })
      holders.set(id, new HeldElsewhere({ holder: name, dial: reachable ? dial : undefined }))
      yield* Effect.addFinalizer(() => Effect.sync(() => holders.delete(id)))
      return { visitors: Stream.fromQueue(links) }
    })

    const scope = yield* Scope.fork(yield* Effect.scope)
    const shared = Layer.mergeAll(Layer.succeed(SessionStore, store), Layer.succeed(SessionLocks, { claim }))
    const services = yield* Layer.buildWithScope(Layer.fresh(testLayer(script, { store: shared })), scope)
    /** Ends the agent. `meanwhile` runs when its locks are free, and before its relays have noticed. */
    const exitWith = (meanwhile) =>
      Effect.all([Scope.close(scope, Exit.void), meanwhile, Scope.close(sockets, Exit.void)])
    const run = (effect) => effect.pipe(Scope.provide(scope), Effect.provideContext(services))
    return {
      run,
      connect: (hello?: object, answers?: object) => run(rawClient(hello, answers)),
      exit: exitWith(Effect.void),
      exitWith,
      suspend: awake.close,
      resume: awake.open,
      heldUp,
    }
  })
})
