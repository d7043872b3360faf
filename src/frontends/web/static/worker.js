// Shows what the gateway pushes, and opens the session that a notification is about. It caches nothing and sees no request.

// It has no state that a page relies on, so a new one need not wait for the pages to close.
self.addEventListener("install", () => self.skipWaiting())

const alertIn = (data) => {
  try {
    return data.json() ?? {}
  } catch {
    return {}
  }
}

// iOS ends the subscription of a worker that is pushed to and shows nothing, so every push shows something.
const show = async ({ sessionId = "", title = "Tandem", body = "A session needs you.", tag = "" }) => {
  const data = `#${sessionId}`
  const earlier = await self.registration.getNotifications().catch(() => [])
  for (const shown of earlier) if (shown.data === data && shown.tag !== tag) shown.close()
  await self.registration.showNotification(title, { body, tag, data, icon: "/icon-192.png" })
}

// Chromium can forget a notification that it is putting up while it is asked for them all.
let inOrder = Promise.resolve()

self.addEventListener("push", (event) => {
  inOrder = inOrder.catch(() => {}).then(() => show(alertIn(event.data)))
  event.waitUntil(inOrder)
})

self.addEventListener("notificationclick", (event) => {
  event.notification.close()
  const open = async () => {
    const [page] = await self.clients.matchAll({ type: "window", includeUncontrolled: true })
    if (!page) return self.clients.openWindow(`/${event.notification.data}`)
    page.postMessage(event.notification.data)
    return page.focus()
  }
  event.waitUntil(open())
})
