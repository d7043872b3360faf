/** ACP over one WebSocket, for as long as it lasts. */
import type { AgentMethods } from "../../../acp/client.ts"
import type { FormRequest, ListChanges, PermissionRequest, SessionNotification } from "../../../acp/v1/wire.ts"
import { PAGE_SILENCE_MS, PAGE_SLOWEST_BYTES } from "../../../domain/limits.ts"
import { RPC_CODE } from "../../../domain/rpc-codes.ts"

type Methods = AgentMethods & {
  readonly initialize: [{ readonly protocolVersion: 1; readonly clientCapabilities: object }, object]
  readonly "_tandem/ping": [object, object]
}

export type Asked =
  | { readonly method: "session/request_permission"; readonly params: PermissionRequest }
  | { readonly method: "elicitation/create"; readonly params: FormRequest }

type Id = number | string

type Message =
  | (Asked & { readonly id: Id })
  | { readonly method: "session/update"; readonly id?: undefined; readonly params: SessionNotification }
  | { readonly method: "_tandem/sessions"; readonly id?: undefined; readonly params: ListChanges }
  | { readonly method: "$/cancel_request"; readonly id?: undefined; readonly params: { readonly requestId: Id } }
  | {
      readonly method?: undefined
      readonly id: Id
      readonly result?: unknown
      readonly error?: { readonly code: number; readonly message: string }
    }

/** The agent's error reply. */
export class Refusal extends Error {
  readonly code: number
  constructor({ code, message }: { readonly code: number; readonly message: string }) {
    super(message)
    this.code = code
  }
}

export const isRefusal = (error: unknown, code: number): boolean => error instanceof Refusal && error.code === code

export interface Listener {
  readonly update?: (notification: SessionNotification) => void
  readonly listChanged?: (changes: ListChanges) => void
  /** Gives what to do if the question is withdrawn. */
  readonly ask?: (asked: Asked, answer: (result: object) => void) => () => void
  /** A ping has gone unanswered for a while, or something has arrived since. */
  readonly quiet?: (isQuiet: boolean) => void
  readonly opened: () => void
  readonly closed: () => void
}

export interface Rpc {
  readonly call: <Method extends keyof Methods>(
    method: Method,
    params: Methods[Method][0] & { readonly mcpServers?: readonly []; readonly _meta?: object },
  ) => Promise<Methods[Method][1]>
  readonly cancel: (sessionId: string) => void
  /** A socket that slept can look open and carry nothing. This closes it unless something arrives soon. */
  readonly probe: () => void
  /** Pings, or tells `quiet` if nothing has come since the last time. It closes nothing: the network may only be slow. */
  readonly checkQuiet: () => void
  readonly close: () => void
}

/** The one place where the agent's word is taken for a shape. */
// oxlint-disable-next-line typescript/no-unsafe-type-assertion, typescript/no-unnecessary-type-parameters
const trusted = <A>(value: unknown): A => value as A

export const openRpc = (listener: Listener): Rpc => {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/acp`)
  const awaiting = new Map<Id, { resolve: (result: unknown) => void; reject: (error: Error) => void }>()
  const withdrawals = new Map<Id, () => void>()
  const listening = new AbortController()
  const { signal } = listening
  let lastId = 0
  let deadline: ReturnType<typeof setTimeout> | undefined
  /** Until then a slow network may still be carrying what was sent, such as a photo, with a ping behind it. */
  let busyUntil = 0
  let hearing: "heard" | "pinged" | "quiet" = "heard"

  const lost = (): Error => new Error("The connection to the gateway was lost.")
  const send = (message: object): void => {
    if (socket.readyState !== WebSocket.OPEN) return
    const frame = JSON.stringify({ jsonrpc: "2.0", ...message })
    busyUntil = Math.max(busyUntil, performance.now()) + (1000 * frame.length) / PAGE_SLOWEST_BYTES
    socket.send(frame)
  }
  const heard = (): void => {
    clearTimeout(deadline)
    deadline = undefined
    if (hearing === "quiet") listener.quiet?.(false)
    hearing = "heard"
  }
  // The browser's own close event can take minutes on a dead network, so nothing waits for it.
  const close = (): void => {
    if (signal.aborted) return
    listening.abort()
    heard()
    socket.close()
    for (const { reject } of awaiting.values()) reject(lost())
    for (const withdraw of withdrawals.values()) withdraw()
    listener.closed()
  }
  const call: Rpc["call"] = (method, params) =>
    new Promise((resolve, reject) => {
      if (signal.aborted || socket.readyState !== WebSocket.OPEN) return reject(lost())
      awaiting.set(++lastId, { resolve: (result) => resolve(trusted(result)), reject })
      send({ id: lastId, method, params })
    })
  const ping = (): void => void call("_tandem/ping", {}).catch(() => {})
  const closeOnceSent = (): void => {
    const left = busyUntil - performance.now()
    if (left > 0) deadline = setTimeout(close, left + PAGE_SILENCE_MS)
    else close()
  }
  const probe = (): void => {
    if (deadline !== undefined || signal.aborted) return
    deadline = setTimeout(closeOnceSent, PAGE_SILENCE_MS)
    ping()
  }
  const checkQuiet = (): void => {
    if (socket.readyState !== WebSocket.OPEN) return
    if (hearing === "heard") ping()
    else listener.quiet?.(true)
    hearing = hearing === "heard" ? "pinged" : "quiet"
  }

  const receive = (message: Message): void => {
    const { id } = message
    if (message.method === "session/update") return listener.update?.(message.params)
    if (message.method === "_tandem/sessions") return listener.listChanged?.(message.params)
    if (message.method === "$/cancel_request") {
      const { requestId } = message.params
      withdrawals.get(requestId)?.()
      if (withdrawals.delete(requestId))
        send({ id: requestId, error: { code: RPC_CODE.cancelled, message: "Withdrawn." } })
    } else if (id === undefined) return
    else if (message.method === undefined) {
      if (message.error) awaiting.get(id)?.reject(new Refusal(message.error))
      else awaiting.get(id)?.resolve(message.result)
      awaiting.delete(id)
    } else if (listener.ask && ["session/request_permission", "elicitation/create"].includes(message.method)) {
      const answer = (result: object): void => {
        if (withdrawals.delete(id)) send({ id, result })
        probe()
      }
      withdrawals.set(id, listener.ask(message, answer))
    } else send({ id, error: { code: RPC_CODE.method_not_found, message: "The page has no such method." } })
  }

  deadline = setTimeout(close, 2 * PAGE_SILENCE_MS)
  const onOpen = (): void => {
    heard()
    listener.opened()
  }
  const onMessage = ({ data }: MessageEvent): void => {
    heard()
    receive(trusted(JSON.parse(String(data))))
  }
  socket.addEventListener("open", onOpen, { signal })
  socket.addEventListener("message", onMessage, { signal })
  socket.addEventListener("close", close, { signal })
  return {
    call,
    cancel: (sessionId) => {
      send({ method: "session/cancel", params: { sessionId } })
      probe()
    },
    probe,
    checkQuiet,
    close,
  }
}
