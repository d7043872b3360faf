/** A relay on loopback between a host and the database, which can lose what passes without telling either end. */
import { once } from "node:events"
import { connect, createServer, type Socket } from "node:net"
import { Effect } from "effect"
import { changed } from "./database.ts"

export const unreliableNetwork = Effect.fnUntraced(function* (url: string) {
  const sockets: Array<Socket> = []
  const network = {
    url,
    isCut: false,
    /** A connection that sends this text is closed in place of its answer. */
    dropsAnswerTo: undefined as string | undefined,
  }
  const relay = createServer((host) => {
    const server = connect(Number(new URL(url).port), "127.0.0.1")
    let isDoomed = false
    host.on("data", (data) => {
      isDoomed ||= network.dropsAnswerTo !== undefined && data.includes(network.dropsAnswerTo)
      if (!network.isCut) server.write(data)
    })
    server.on("data", (data) => (isDoomed ? host.destroy() : network.isCut || host.write(data)))
    for (const [socket, other] of [
      [host, server],
      [server, host],
    ]) {
      sockets.push(socket)
      socket.on("error", () => {}).on("close", () => network.isCut || other.end())
    }
  })
  yield* Effect.acquireRelease(
    Effect.promise(() => once(relay.listen(0, "127.0.0.1"), "listening")),
    () => Effect.sync(() => [relay.close(), ...sockets.map((socket) => socket.destroy())]),
  )
  network.url = changed(url, { port: String(relay.address().port) })
  return network
})
