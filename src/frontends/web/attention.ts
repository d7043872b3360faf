/** Tells a user who is looking elsewhere that a question waits: in the tab's title, and by a notification. */
import type { Directory } from "./directory.ts"
import { hrefOf, type Navigation } from "./navigation.ts"

interface ScriptPolicy {
  readonly createScriptURL: (url: string) => string
}
declare const trustedTypes: { createPolicy: (name: string, rules: ScriptPolicy) => ScriptPolicy } | undefined

const WORKER = "/worker.js"

/** Phones show notifications only through a service worker, which needs TLS or loopback. */
export const canNotify = "Notification" in window && "serviceWorker" in navigator

const register = (): Promise<unknown> =>
  navigator.serviceWorker.register(
    typeof trustedTypes === "undefined"
      ? WORKER
      : trustedTypes.createPolicy("worker", { createScriptURL: () => WORKER }).createScriptURL(WORKER),
  )

export const drawAttention = ({ listing }: Directory, { place }: Navigation): void => {
  const notified = new Set<string>()
  if (canNotify) {
    register().catch(() => {})
    navigator.serviceWorker.onmessage = ({ data }) => (location.hash = String(data))
  }

  const notify = async (waiting: ReadonlyMap<string, string>): Promise<void> => {
    const settled = [...notified].filter((id) => !waiting.has(id))
    const fresh = document.hasFocus() ? [] : [...waiting].filter(([id]) => !notified.has(id))
    for (const id of settled) notified.delete(id)
    for (const [id] of fresh) notified.add(id)
    if (settled.length + fresh.length === 0) return
    const worker = await navigator.serviceWorker.ready
    for (const tag of settled) for (const shown of await worker.getNotifications({ tag })) shown.close()
    for (const [tag, body] of fresh)
      await worker.showNotification("Tandem needs an answer", { body, tag, icon: "/icon-192.png", data: hrefOf(tag) })
  }

  const update = (): void => {
    const open = place.get().session?.state.get()
    const waiting = new Map(
      listing
        .get()
        .sessions?.filter(({ _meta }) => _meta.tandem.activity === "waiting")
        .map(({ sessionId, title }) => [sessionId, title]),
    )
    // The open session knows sooner than the list does.
    if (open?.id && open.status === "live") {
      if (open.questions.length > 0) waiting.set(open.id, open.view.title ?? "Untitled")
      else waiting.delete(open.id)
    }
    const title = [waiting.size > 0 && `(${waiting.size}) Needs an answer`, open?.view.title, "Tandem"]
      .filter(Boolean)
      .join(" · ")
    if (document.title !== title) document.title = title
    if (canNotify && Notification.permission === "granted") notify(waiting).catch(() => {})
  }

  let unwatch = place.get().session?.state.watch(update)
  listing.watch(update)
  place.watch(() => {
    unwatch?.()
    unwatch = place.get().session?.state.watch(update)
    update()
  })
}
