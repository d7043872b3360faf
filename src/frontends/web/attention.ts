/** Tells a user who is looking elsewhere that a question waits: in the tab's title, and by a notification. */
import type { SessionInfo } from "../../acp/v1/wire.ts"
import { QUESTION_TAG, questionAlert } from "../view/question-alert.ts"
import type { Gateway } from "./connection/gateway.ts"
import { hrefOf, type Navigation } from "./navigation.ts"
import { canNotify, mayNotify } from "./notifications.ts"

interface ScriptPolicy {
  readonly createScriptURL: (url: string) => string
}
declare const trustedTypes: { createPolicy: (name: string, rules: ScriptPolicy) => ScriptPolicy } | undefined

const WORKER = "/worker.js"
const ICON = "/icon-192.png"

const register = (): Promise<unknown> =>
  navigator.serviceWorker.register(
    typeof trustedTypes === "undefined"
      ? WORKER
      : trustedTypes.createPolicy("worker", { createScriptURL: () => WORKER }).createScriptURL(WORKER),
  )

const alertOf = ({ sessionId, _meta }: SessionInfo): ReturnType<typeof questionAlert> =>
  questionAlert(sessionId, _meta.tandem.question)
const tagOf = (info: SessionInfo): string => alertOf(info).tag

export const drawAttention = ({ listing }: Gateway, { place }: Navigation): void => {
  let notified: ReadonlySet<string> | undefined
  /** Chromium can forget a notification that it is putting up while it is asked for them all. */
  let inOrder = Promise.resolve()
  if (canNotify) {
    register().catch(() => {})
    navigator.serviceWorker.onmessage = ({ data }) => (location.hash = String(data))
  }

  const waitingSessions = (): ReadonlyArray<SessionInfo> =>
    listing.get().sessions?.filter(({ _meta }) => _meta.tandem.activity === "waiting") ?? []

  const notify = (): void => {
    if (!mayNotify() || listing.get().status !== "online") return
    const waiting = waitingSessions()
    const tags = new Set(waiting.map(tagOf))
    const fresh = waiting.filter((info) => !notified?.has(tagOf(info)))
    if (fresh.length === 0 && tags.size === notified?.size) return
    notified = tags
    const unseen = document.hasFocus() ? [] : fresh
    const show = async (): Promise<void> => {
      const worker = await navigator.serviceWorker.ready
      for (const shown of await worker.getNotifications())
        if (shown.tag.startsWith(QUESTION_TAG) && !tags.has(shown.tag)) shown.close()
      for (const info of unseen)
        await worker.showNotification(info.title, { ...alertOf(info), icon: ICON, data: hrefOf(info.sessionId) })
    }
    inOrder = inOrder.then(show).catch(() => {})
  }

  const update = (): void => {
    const open = place.get().session?.state.get()
    const waiting = new Set(waitingSessions().map(({ sessionId }) => sessionId))
    // The open session knows sooner than the list does.
    if (open?.id && open.status === "live") {
      if (open.questions.length > 0) waiting.add(open.id)
      else waiting.delete(open.id)
    }
    const title = [waiting.size > 0 && `(${waiting.size}) Needs an answer`, open?.view.title, "Tandem"]
      .filter(Boolean)
      .join(" · ")
    if (document.title !== title) document.title = title
  }

  let unwatch = place.get().session?.state.watch(update)
  listing.watch(update)
  listing.watch(notify)
  place.watch(() => {
    unwatch?.()
    unwatch = place.get().session?.state.watch(update)
    update()
  })
}
