// Opens the session that a notification is about. It caches nothing and sees no request.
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
