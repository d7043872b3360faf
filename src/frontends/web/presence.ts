/** Tells the gateway which session the user is looking at, so that no device is notified of what is on screen. */
import { PAGE_IDLE_MS, PRESENCE_MS } from "../../domain/limits.ts"
import type { Gateway } from "./connection/gateway.ts"
import type { Navigation } from "./navigation.ts"

export const reportPresence = ({ listing, rpc }: Gateway, { place }: Navigation): void => {
  let touchedMs = Date.now()
  /** What this connection last said. */
  let told: { readonly watching: string | undefined } | undefined

  const report = (): void => {
    if (listing.get().status !== "online") return void (told = undefined)
    const isLooking = !document.hidden && document.hasFocus() && Date.now() - touchedMs < PAGE_IDLE_MS
    const watching = isLooking ? place.get().session?.state.get().id : undefined
    if (told && told.watching === watching) return
    told = { watching }
    rpc()
      .call("_tandem/presence", told)
      .catch(() => {})
  }
  const touch = (): void => {
    touchedMs = Date.now()
    report()
  }

  listing.watch(report)
  place.watch(report)
  for (const event of ["focus", "pointerdown", "pointermove", "keydown", "wheel"])
    addEventListener(event, touch, { passive: true })
  addEventListener("blur", report)
  document.addEventListener("visibilitychange", touch)
  setInterval(() => {
    if (told?.watching !== undefined) told = undefined
    report()
  }, PRESENCE_MS / 2)
}
