/** Whether this browser wants notifications, and its subscription to Web Push, which the gateway is kept told of. */
import { messageOf } from "../../domain/text.ts"
import { type Cell, makeCell } from "./cell.ts"
import type { Gateway } from "./connection/gateway.ts"
import type { Rpc } from "./connection/rpc.ts"

/** Holds "on" or "off" once the user has chosen. Before that, a permission alone lets only the open page notify. */
const CHOICE = "notifications"

/** Phones show notifications only through a service worker, which needs TLS or loopback. */
export const canNotify = "Notification" in window && "serviceWorker" in navigator

export const mayNotify = (): boolean =>
  canNotify && Notification.permission === "granted" && localStorage.getItem(CHOICE) !== "off"

const isOn = (): boolean => mayNotify() && localStorage.getItem(CHOICE) === "on"

interface State {
  readonly isOn: boolean
  readonly problem: string | undefined
}

export interface Notifications {
  readonly state: Cell<State>
  /** It must be called from a tap. */
  readonly toggle: () => void
}

const whyUnable = (): string =>
  isSecureContext
    ? "This browser cannot notify from a tab. On an iPhone or an iPad, add the page to the Home Screen and open it there."
    : "Notifications need HTTPS."

const base64url = (bytes: ArrayBuffer | null): string =>
  btoa(String.fromCharCode(...new Uint8Array(bytes ?? [])))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "")

const subscribe = async (rpc: Rpc): Promise<void> => {
  const { pushManager } = await navigator.serviceWorker.ready
  const { publicKey } = await rpc.call("_tandem/push_key", {})
  const earlier = await pushManager.getSubscription()
  if (earlier && base64url(earlier.options.applicationServerKey) !== publicKey) await earlier.unsubscribe()
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey })
  const keys = { p256dh: base64url(subscription.getKey("p256dh")), auth: base64url(subscription.getKey("auth")) }
  await rpc.call("_tandem/subscribe", { endpoint: subscription.endpoint, keys })
}

/** Either half is enough to stop the pushes. */
const unsubscribe = (rpc: Rpc): Promise<unknown> =>
  Promise.allSettled([
    rpc.call("_tandem/unsubscribe", {}),
    navigator.serviceWorker.ready.then(async ({ pushManager }) => (await pushManager.getSubscription())?.unsubscribe()),
  ])

export const makeNotifications = ({ listing, rpc }: Gateway): Notifications => {
  const state = makeCell<State>({ isOn: isOn(), problem: undefined })
  let inOrder: Promise<unknown> = Promise.resolve()

  const tellGateway = (): void => {
    if (!canNotify || localStorage.getItem(CHOICE) === null) return
    inOrder = inOrder
      .then(() => (isOn() ? subscribe(rpc()) : unsubscribe(rpc())))
      .then(
        () => state.set({ problem: undefined }),
        (error) => state.set({ problem: `You will be notified only while this page is open. ${messageOf(error)}` }),
      )
  }

  // A browser may replace its subscription at any time, so each connection tells it again.
  let wasOnline = false
  listing.watch(() => {
    const isOnline = listing.get().status === "online"
    if (isOnline && !wasOnline) tellGateway()
    wasOnline = isOnline
  })

  const choose = (choice: "on" | "off"): void => {
    localStorage.setItem(CHOICE, choice)
    state.set({ isOn: isOn(), problem: undefined })
    tellGateway()
  }

  return {
    state,
    toggle: () => {
      if (!canNotify) return state.set({ problem: whyUnable() })
      if (state.get().isOn) return choose("off")
      void Notification.requestPermission().then((given) => {
        if (given === "granted") choose("on")
        if (given === "denied") state.set({ problem: "The browser's settings block notifications from this page." })
      })
    },
  }
}
