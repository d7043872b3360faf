import type { VNode } from "preact"
import { useCell } from "../cell.ts"
import type { Gateway } from "../connection/gateway.ts"
import type { Navigation } from "../navigation.ts"
import type { Notifications } from "../notifications.ts"
import { SessionsPanel } from "./list/sessions.tsx"
import { SessionScreen } from "./session/session.tsx"

export const App = ({
  gateway,
  navigation,
  notifications,
}: {
  readonly gateway: Gateway
  readonly navigation: Navigation
  readonly notifications: Notifications
}): VNode => {
  const [{ session }, { status }] = [useCell(navigation.place), useCell(gateway.listing)]
  if (status === "unpaired") {
    return (
      <main class="blank">
        <h1>This browser is no longer paired</h1>
        <p role="alert">It has been signed out, its pairing has expired, or the gateway's token has changed.</p>
        <a class="button primary" href="/">
          Pair it again
        </a>
      </main>
    )
  }
  return (
    <div class={session ? "app in-session" : "app"}>
      <SessionsPanel gateway={gateway} navigation={navigation} notifications={notifications} />
      {session ? (
        <SessionScreen key={session} session={session} gateway={gateway} navigation={navigation} />
      ) : (
        <main class="blank">
          <img src="/icon.svg" alt="" width={56} height={56} />
          <h1>Pick up where you left off</h1>
          <p>Open a session to watch it, answer it and steer it, wherever it began.</p>
        </main>
      )}
    </div>
  )
}
