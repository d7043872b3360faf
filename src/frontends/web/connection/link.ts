/** A connection to the gateway that comes back by itself, and at once when the device wakes or finds a network. */
import { HEARTBEAT_MS, PAGE_QUIET_MS } from "../../../domain/limits.ts"
import { VIEW_CAPABILITIES } from "../../view/view.ts"
import { recall, remember } from "../storage/tab-memory.ts"
import { type Listener, openRpc, type Rpc } from "./rpc.ts"

const FIRST_PAUSE_MS = 250
const LONGEST_PAUSE_MS = 5000

export interface Link {
  /** Its calls fail while the link is down. */
  readonly rpc: () => Rpc
  readonly close: () => void
}

export interface LinkListener extends Pick<Listener, "ask" | "quiet" | "update" | "listChanged"> {
  /** Runs on each new connection. If it fails, the link starts over. */
  readonly up: (rpc: Rpc) => Promise<void>
  readonly down: () => void
}

// `crypto.randomUUID` is missing on a page served without TLS.
const client = recall("client") || crypto.getRandomValues(new Uint32Array(4)).join("-")
remember("client", client)

export const openLink = ({ up, down, ...listener }: LinkListener): Link => {
  const listening = new AbortController()
  const { signal } = listening
  let pause = FIRST_PAUSE_MS
  let retry: ReturnType<typeof setTimeout> | undefined

  const dial = (): Rpc => {
    const hello = { protocolVersion: 1, clientCapabilities: VIEW_CAPABILITIES, _meta: { tandem: { client } } } as const
    const rpc = openRpc({
      ...listener,
      opened: () =>
        void rpc
          .call("initialize", hello)
          .then(() => up(rpc))
          .then(() => (pause = FIRST_PAUSE_MS), rpc.close),
      closed: () => {
        if (signal.aborted) return
        retry = setTimeout(wake, pause)
        pause = Math.min(2 * pause, LONGEST_PAUSE_MS)
        down()
      },
    })
    return rpc
  }
  let current = dial()

  const wake = (): void => {
    if (retry === undefined) return current.probe()
    clearTimeout(retry)
    retry = undefined
    current = dial()
  }
  const heartbeat = setInterval(wake, HEARTBEAT_MS)
  const watch = setInterval(() => listener.quiet && !document.hidden && current.checkQuiet(), PAGE_QUIET_MS)
  document.addEventListener("visibilitychange", () => document.hidden || wake(), { signal })
  for (const event of ["online", "offline", "pageshow"]) addEventListener(event, wake, { signal })

  return {
    rpc: () => current,
    close: () => {
      listening.abort()
      clearInterval(heartbeat)
      clearInterval(watch)
      clearTimeout(retry)
      current.close()
    },
  }
}
