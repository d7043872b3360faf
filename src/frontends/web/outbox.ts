/**
 * Takes the user's messages to the session, in order, and knows what became of each. A message has an id that the
 * session takes only once, so sending it again is always safe. It leaves the outbox when the session echoes that id.
 */
import { mayNameFiles } from "../../domain/files/typed-paths.ts"
import type { Prompt } from "../../domain/prompt.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import type { Attached } from "../../services/sessions.ts"
import { CANNOT_ATTACH, maySteer } from "../view/sending.ts"
import type { View } from "../view/view.ts"
import type { Cell } from "./cell.ts"
import { isRefusal, Refusal, type Rpc } from "./connection/rpc.ts"
import { blockOf, type Photo } from "./photos.ts"
import { forgetMessage, keepMessage, type Outgoing } from "./storage/kept-messages.ts"

export interface Outbox {
  readonly send: (text: string, photos?: ReadonlyArray<Photo>) => void
  readonly sendAgain: (message: Outgoing) => void
  readonly discard: (id: string) => void
  /** Asks the session which messages it has queued. Rejects unless its holder has read all that was sent before. */
  readonly check: () => Promise<void>
}

interface Shared {
  readonly id: string | undefined
  readonly view: View
  readonly outbox: ReadonlyArray<Outgoing>
  readonly warning: string | undefined
}

interface Options {
  readonly state: Pick<Cell<Shared>, "get" | "set">
  readonly rpc: () => Rpc
  /** Applies the updates that have arrived, and so discards the messages that they echo. */
  readonly draw: () => void
}

/** The session's holder may be of a release that lacks the method. */
const ifKnown = <A>(call: Promise<A>): Promise<A | undefined> =>
  call.catch((error) => (isRefusal(error, RPC_CODE.method_not_found) ? undefined : Promise.reject(error)))

export const makeOutbox = ({ state, rpc, draw }: Options): Outbox => {
  const sessionId = (): string => state.get().id ?? ""
  /** Counts prompts and checks. A check says nothing of a message whose prompt went out after it, or has yet to. */
  let clock = 0
  const promptedAt = new Map<string, number>()
  let lastHandedOver = Promise.resolve()

  const change = (id: string, to: Outgoing["state"], error?: string): void => {
    const known = state.get().outbox.find((message) => message.id === id)
    if (!known) return
    const changed = { ...known, state: to, error }
    keepMessage(sessionId(), changed)
    state.set({ outbox: state.get().outbox.map((message) => (message === known ? changed : message)) })
  }
  const discard = (id: string): void => {
    if (!state.get().outbox.some((message) => message.id === id)) return
    promptedAt.delete(id)
    forgetMessage(sessionId(), id)
    state.set({ outbox: state.get().outbox.filter((message) => message.id !== id) })
  }

  const check = async (): Promise<void> => {
    const askedAt = ++clock
    const queued = await ifKnown(rpc().call("_tandem/queued", { sessionId: sessionId() }))
    draw()
    for (const { id, state: was } of state.get().outbox) {
      if ((promptedAt.get(id) ?? 0) > askedAt) continue
      // A holder that knows no ids will echo the message under one of its own.
      if (!queued && promptedAt.has(id)) discard(id)
      else if (queued?.messages.includes(id)) change(id, "queued")
      else if (was === "queued") change(id, "dropped")
      else if (was === "sending") change(id, "undelivered")
    }
  }

  /** After a lost connection nothing is known, until the next one checks. */
  const fail = (id: string, error: unknown): void => {
    promptedAt.delete(id)
    draw()
    if (error instanceof Refusal) change(id, "undelivered", error.message)
    else check().catch(() => {})
  }

  const promptOf = async (connection: Rpc, { text, photos }: Outgoing): Promise<Prompt> => {
    const plain: Attached = { prompt: text === "" ? [] : [{ type: "text", text }], warnings: [] }
    const attached = mayNameFiles(text)
      ? await ifKnown(connection.call("_tandem/attach", { sessionId: sessionId(), text }))
      : plain
    const { prompt, warnings } = attached ?? { ...plain, warnings: [CANNOT_ATTACH] }
    if (warnings.length > 0) state.set({ warning: warnings.join(" ") })
    return [...prompt, ...photos.map(blockOf)]
  }

  /** Ends once the next message may follow, which is long before this one's turn does. */
  const handOver = async (connection: Rpc, message: Outgoing): Promise<void> => {
    const { id, text } = message
    const params = {
      sessionId: sessionId(),
      prompt: await promptOf(connection, message),
      _meta: { tandem: { message: id } },
    }
    draw()
    const steered = maySteer(state.get().view, text)
      ? await ifKnown(connection.call("_session/steering", params))
      : undefined
    if (steered?.outcome === "injected") {
      draw()
      return discard(id)
    }
    promptedAt.set(id, ++clock)
    connection.call("session/prompt", params).then(
      ({ stopReason }) => {
        draw()
        if (stopReason === "cancelled") change(id, "dropped")
        else discard(id)
      },
      (error) => fail(id, error),
    )
    check().catch(() => {})
  }

  const deliver = (message: Outgoing): void => {
    const connection = rpc()
    promptedAt.set(message.id, Infinity)
    state.set({ warning: undefined })
    change(message.id, "sending")
    lastHandedOver = lastHandedOver.then(() => handOver(connection, message)).catch((error) => fail(message.id, error))
    connection.probe()
  }

  return {
    check,
    discard,
    sendAgain: deliver,
    send: (text, photos = []) => {
      const id = [Date.now(), ...crypto.getRandomValues(new Uint32Array(2))].join("-")
      const message: Outgoing = { id, text, photos, lostPhotos: 0, state: "sending" }
      state.set({ outbox: [...state.get().outbox, message] })
      deliver(message)
    },
  }
}
