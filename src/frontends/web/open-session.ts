/**
 * The session on screen. It has a connection of its own, and leaves by dropping it: `session/close` would cancel the
 * turns that this page began.
 */
import type { ConfigOption, Position, SessionGreeting, SessionUpdate, TurnMark } from "../../acp/v1/wire.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import { messageOf } from "../../domain/text.ts"
import { applyUpdates, emptyView, type View } from "../view/view.ts"
import { type Cell, makeCell } from "./cell.ts"
import { openLink } from "./connection/link.ts"
import { type Asked, isRefusal, Refusal, type Rpc } from "./connection/rpc.ts"
import { makeOutbox, type Outbox } from "./outbox.ts"
import { keptMessages, type Outgoing } from "./storage/kept-messages.ts"
import { recall, remember } from "./storage/tab-memory.ts"

/** Updates that arrive within this long are drawn together. */
const BATCH_MS = 25

export type PendingQuestion = Asked & { readonly key: number; readonly answer: (result: object) => void }

export interface SessionState {
  readonly id: string | undefined
  readonly cwd: string | undefined
  /** The branch of its worktree, if it is in one. */
  readonly branch?: string
  readonly status: "opening" | "live" | "reconnecting" | "failed" | "folderMissing"
  readonly problem: string | undefined
  /** What the user should know, and can dismiss. */
  readonly warning: string | undefined
  /** The connection is open, but nothing comes over it. */
  readonly isQuiet: boolean
  /** The user has stopped the turn, and the session has yet to end it. */
  readonly isStopping: boolean
  /** The last turn ended in an error. */
  readonly hasFailed: boolean
  readonly view: View
  readonly questions: ReadonlyArray<PendingQuestion>
  readonly outbox: ReadonlyArray<Outgoing>
}

export interface OpenSession extends Omit<Outbox, "check"> {
  readonly state: Cell<SessionState>
  /** If the connection is lost meanwhile, the next one stops the same turn, and no later one. */
  readonly stop: () => void
  /** The paths that best complete `query`. It never rejects. */
  readonly findFiles: (query: string) => Promise<ReadonlyArray<string>>
  readonly configure: (configId: string, value: string) => void
  /** Gives a session whose folder is missing a new one. Rejects with why it cannot. */
  readonly moveTo: (cwd: string) => Promise<void>
  /** Starts over on a new connection, which also finds out whether the session still exists. */
  readonly reconnect: () => void
  readonly leave: () => void
  /** The connection that the session is open on. */
  readonly rpc: () => Rpc
}

export const callIdOf = (question: Asked): string =>
  question.method === "elicitation/create" ? question.params.toolCallId : question.params.toolCall.toolCallId

const GONE = new Refusal({ code: RPC_CODE.not_found, message: "This session no longer exists." })

const BYPASS_ENDED =
  "Bypass permissions was turned off while this page was away. Choose it again to go on without questions."
const ANSWER_LOST = "Your answer did not arrive. Give it again."

/** The session `id`, or a new one in `cwd`, or in the worktree of that folder that has this name. */
export interface Target {
  readonly id?: string
  readonly cwd?: string
  readonly worktree?: string
}

export const openSession = (target: Target): OpenSession => {
  let lastKey = 0
  const state = makeCell<SessionState>({
    id: target.id,
    cwd: target.cwd,
    status: "opening",
    problem: undefined,
    warning: undefined,
    isQuiet: false,
    isStopping: false,
    hasFailed: false,
    view: emptyView,
    questions: [],
    outbox: target.id === undefined ? [] : keptMessages(target.id),
  })
  let position: Position | undefined
  let undrawn: Array<SessionUpdate> = []
  let timer: ReturnType<typeof setTimeout> | undefined
  /** The call whose answer went into a connection that was then lost. */
  let doubtfulAnswer: string | undefined
  const sessionId = (): string => state.get().id ?? ""

  const draw = (): void => {
    clearTimeout(timer)
    timer = undefined
    const updates = undrawn
    undrawn = []
    let mark: TurnMark | undefined
    for (const update of updates) {
      if (update.sessionUpdate === "user_message_chunk" && update.messageId) outbox.discard(update.messageId)
      if (update.sessionUpdate === "config_option_update") noteMode(update.configOptions)
      const told = update.sessionUpdate === "session_info_update" ? update._meta?.tandem : undefined
      if (told && "running" in told) mark = told
    }
    state.set({ view: applyUpdates(state.get().view, updates) })
    if (!mark) return
    state.set({ isStopping: false, hasFailed: !mark.running && mark.error !== undefined })
    // The end of a turn may have taken queued messages with it.
    if (state.get().status === "live") checkOutbox()
  }
  const { check, ...outbox } = makeOutbox({ state, draw, rpc: () => link.rpc() })
  const checkOutbox = (): void => void (state.get().outbox.length > 0 && check().catch(() => {}))

  /** A session that nobody has open drops this mode, and that can be for as short a time as a lost connection. */
  const noteMode = (options: ReadonlyArray<ConfigOption>): void => {
    const key = `bypass ${sessionId()}`
    const isBypass = options.some(({ currentValue }) => currentValue === "bypassPermissions")
    if (recall(key) && !isBypass && state.get().status !== "live") state.set({ warning: BYPASS_ENDED })
    remember(key, isBypass ? "on" : "")
  }

  /** A cancel and an answer get no reply, so a request that follows them finds out whether they were read. */
  const confirm = (ifSilent: string, ifLost?: () => void): void =>
    void check().catch((error) => {
      if (error instanceof Refusal) state.set({ problem: `${ifSilent} ${error.message}` })
      else ifLost?.()
    })

  const stop = (): void => {
    state.set({ isStopping: true })
    if (state.get().status !== "live") return
    link.rpc().cancel(sessionId())
    confirm("The turn has not stopped yet.")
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
        if (state.get().isStopping) stop()
        else checkOutbox()
      } catch (error) {
        if (!(error instanceof Refusal)) throw error
        state.set({ status: "failed", problem: (error.code === RPC_CODE.not_found ? GONE : error).message })
      }
    },
    down: () => state.get().status === "live" && state.set({ status: "reconnecting" }),
    quiet: (isQuiet) => state.set({ isQuiet }),
    update: ({ update, _meta }) => {
      position = _meta?.tandem.at ?? position
      undrawn.push(update)
      // Only what comes from the log shows that a silent holder is at work again.
      if (_meta && state.get().status === "live" && state.get().problem) state.set({ problem: undefined })
      // A replay is drawn once, when it is whole.
      if (state.get().status === "live") timer ??= setTimeout(draw, BATCH_MS)
    },
    ask: (asked, answer) => {
      const key = ++lastKey
      const drop = (): void => {
        state.set({ questions: state.get().questions.filter((open) => open.key !== key) })
        if (state.get().warning === ANSWER_LOST) state.set({ warning: undefined })
      }
      draw()
      const answerAndDrop = (result: object): void => {
        answer(result)
        drop()
        confirm("Your answer has not been taken yet.", () => (doubtfulAnswer = callIdOf(asked)))
      }
      if (doubtfulAnswer === callIdOf(asked)) state.set({ warning: ANSWER_LOST })
      doubtfulAnswer = undefined
      state.set({ questions: [...state.get().questions, { ...asked, key, answer: answerAndDrop }] })
      return drop
    },
  })

  return {
    ...outbox,
    state,
    stop,
    findFiles: (query) =>
      link
        .rpc()
        .call("_tandem/files", { sessionId: sessionId(), query })
        .then(
          ({ paths }) => paths,
          () => [],
        ),
    configure: (configId, value) => {
      state.set({ warning: undefined })
      link
        .rpc()
        .call("session/set_config_option", { sessionId: sessionId(), configId, value })
        .catch((error) => state.set({ warning: messageOf(error) }))
      link.rpc().probe()
    },
    moveTo: async (cwd) => {
      const [rpc, params] = [link.rpc(), { sessionId: sessionId() }]
      await rpc.call("session/load", { ...params, cwd, mcpServers: [], _meta: { tandem: { after: position } } })
      const { exists } = await rpc.call("_tandem/locate", params)
      rpc.close()
      if (!exists) throw new Error("The session is still open elsewhere, in its old folder. Close it there first.")
      state.set({ status: "opening" })
    },
    reconnect: () => link.rpc().close(),
    leave: link.close,
    rpc: link.rpc,
  }
}
