/**
 * The session on screen. It has a connection of its own, and leaves by dropping it: `session/close` would cancel the
 * turns that this page began.
 */
import type { Position, SessionGreeting, SessionUpdate } from "../../acp/v1/wire.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import { messageOf } from "../../domain/text.ts"
import { applyUpdates, emptyView, type View, namesCommand } from "../view/view.ts"
import { type Cell, makeCell } from "./cell.ts"
import { openLink } from "./link.ts"
import { type Asked, isRefusal, Refusal, type Rpc } from "./rpc.ts"
import { recall, remember } from "./tab-memory.ts"

/** Updates that arrive within this long are drawn together. */
const BATCH_MS = 25

export type Question = Asked & { readonly key: number; readonly answer: (result: object) => void }

/** A prompt that the session has not echoed yet. It is never sent again unasked, since it may have arrived. */
export interface Outgoing {
  readonly key: number
  readonly text: string
  readonly inFlight: boolean
  readonly error?: string
}

export interface SessionState {
  readonly id: string | undefined
  readonly cwd: string | undefined
  /** The branch of its worktree, if it is in one. */
  readonly branch?: string
  readonly status: "opening" | "live" | "reconnecting" | "failed" | "folderMissing"
  readonly problem: string | undefined
  readonly view: View
  readonly questions: ReadonlyArray<Question>
  readonly outbox: ReadonlyArray<Outgoing>
}

export interface OpenSession {
  readonly state: Cell<SessionState>
  readonly send: (text: string) => void
  readonly discard: (outgoing: Outgoing) => void
  readonly stop: () => void
  readonly configure: (configId: string, value: string) => void
  /** Gives a session whose folder is missing a new one. Rejects with why it cannot. */
  readonly moveTo: (cwd: string) => Promise<void>
  /** Starts over on a new connection, which also finds out whether the session still exists. */
  readonly reconnect: () => void
  readonly leave: () => void
}

export const callIdOf = (question: Asked): string =>
  question.method === "elicitation/create" ? question.params.toolCallId : question.params.toolCall.toolCallId

const GONE = new Refusal({ code: RPC_CODE.not_found, message: "This session no longer exists." })

/** The session `id`, or a new one in `cwd`, or in the worktree of that folder that has this name. */
export interface Target {
  readonly id?: string
  readonly cwd?: string
  readonly worktree?: string
}

export const openSession = (target: Target): OpenSession => {
  let lastKey = 0
  const unechoed = recall(`outbox ${target.id}`).split("\0").filter(Boolean)
  const state = makeCell<SessionState>({
    id: target.id,
    cwd: target.cwd,
    status: "opening",
    problem: undefined,
    view: emptyView,
    questions: [],
    outbox: unechoed.map((text) => ({ key: ++lastKey, text, inFlight: false })),
  })
  let position: Position | undefined
  let undrawn: Array<SessionUpdate> = []
  let timer: ReturnType<typeof setTimeout> | undefined

  // A phone may discard the tab at any time.
  state.watch(() => {
    const { id, outbox } = state.get()
    if (id !== undefined) remember(`outbox ${id}`, outbox.map(({ text }) => text).join("\0"))
  })

  const draw = (): void => {
    clearTimeout(timer)
    timer = undefined
    const outbox = [...state.get().outbox]
    for (const update of outbox.length > 0 ? undrawn : []) {
      if (update.sessionUpdate !== "user_message_chunk") continue
      const { content } = update
      const echoed = outbox.findIndex(({ text }) => content.type === "text" && content.text === text)
      if (echoed >= 0) outbox.splice(echoed, 1)
    }
    state.set({ view: applyUpdates(state.get().view, undrawn), outbox })
    undrawn = []
  }

  /** Undefined if the session's folder is missing, in which case it is only read. */
  const greet = async (rpc: Rpc): Promise<SessionGreeting | undefined> => {
    const { id } = state.get()
    if (id === undefined) {
      const _meta = { tandem: { worktree: target.worktree } }
      const greeting = await rpc.call("session/new", { cwd: target.cwd ?? "", mcpServers: [], _meta })
      state.set({ id: greeting.sessionId })
      return greeting
    }
    const { cwd, exists } = await rpc.call("_tandem/locate", { sessionId: id })
    state.set({ cwd })
    if (!exists) {
      if (position === undefined) await rpc.call("_tandem/read", { sessionId: id })
      return undefined
    }
    const params = { sessionId: id, cwd, mcpServers: [], _meta: { tandem: { after: position } } } as const
    if (position === undefined) return rpc.call("session/load", params)
    // Only a load reopens a session that was archived meanwhile.
    return rpc
      .call("session/resume", params)
      .catch((error) =>
        isRefusal(error, RPC_CODE.not_found) ? rpc.call("session/load", params) : Promise.reject(error),
      )
  }

  const link = openLink({
    up: async (rpc) => {
      try {
        const greeting = await greet(rpc)
        if (greeting === undefined) {
          draw()
          return state.set({ status: "folderMissing", problem: undefined })
        }
        const { configOptions, _meta } = greeting
        position ??= _meta.tandem.at
        undrawn.push({ sessionUpdate: "config_option_update", configOptions })
        draw()
        state.set({ status: "live", problem: undefined, branch: _meta.tandem.worktree?.branch })
      } catch (error) {
        if (!(error instanceof Refusal)) throw error
        state.set({ status: "failed", problem: (error.code === RPC_CODE.not_found ? GONE : error).message })
      }
    },
    down: () => state.get().status === "live" && state.set({ status: "reconnecting" }),
    update: ({ update, _meta }) => {
      position = _meta?.tandem.at ?? position
      undrawn.push(update)
      // A replay is drawn once, when it is whole.
      if (state.get().status === "live") timer ??= setTimeout(draw, BATCH_MS)
    },
    ask: (asked, answer) => {
      const key = ++lastKey
      const drop = (): void => state.set({ questions: state.get().questions.filter((open) => open.key !== key) })
      draw()
      const answerAndDrop = (result: object): void => {
        answer(result)
        drop()
      }
      state.set({ questions: [...state.get().questions, { ...asked, key, answer: answerAndDrop }] })
      return drop
    },
  })

  const discard = ({ key }: Outgoing): void =>
    state.set({ outbox: state.get().outbox.filter((other) => other.key !== key) })

  /** Whether it is known to have been taken up. */
  const deliver = async (rpc: Rpc, text: string): Promise<boolean> => {
    const params = { sessionId: state.get().id ?? "", prompt: [{ type: "text", text }] } as const
    const { view } = state.get()
    if (view.running && !namesCommand(view, text)) {
      const steered = await rpc
        .call("_session/steering", params)
        .catch((error) => (isRefusal(error, RPC_CODE.method_not_found) ? undefined : Promise.reject(error)))
      if (steered?.outcome === "injected") return true
    }
    return (await rpc.call("session/prompt", params)).stopReason !== "cancelled"
  }

  return {
    state,
    discard,
    send: (text) => {
      const outgoing = { key: ++lastKey, text, inFlight: true }
      const land = (error?: string): void => {
        draw()
        const landed = { ...outgoing, inFlight: false, error }
        state.set({ outbox: state.get().outbox.map((other) => (other === outgoing ? landed : other)) })
      }
      draw()
      state.set({ outbox: [...state.get().outbox, outgoing], problem: undefined })
      deliver(link.rpc(), text).then(
        (isTaken) => {
          if (!isTaken) return land()
          draw()
          discard(outgoing)
        },
        (error) => land(error instanceof Refusal ? error.message : undefined),
      )
      link.rpc().probe()
    },
    stop: () => link.rpc().cancel(state.get().id ?? ""),
    configure: (configId, value) =>
      void link
        .rpc()
        .call("session/set_config_option", { sessionId: state.get().id ?? "", configId, value })
        .catch((error) => state.set({ problem: messageOf(error) })),
    moveTo: async (cwd) => {
      const [rpc, sessionId] = [link.rpc(), state.get().id ?? ""]
      await rpc.call("session/load", { sessionId, cwd, mcpServers: [], _meta: { tandem: { after: position } } })
      const { exists } = await rpc.call("_tandem/locate", { sessionId })
      rpc.close()
      if (!exists) throw new Error("The session is still open elsewhere, in its old folder. Close it there first.")
      state.set({ status: "opening" })
    },
    reconnect: () => link.rpc().close(),
    leave: link.close,
  }
}
