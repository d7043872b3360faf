/** A tunnel through an HTTP proxy, in a module of its own so that it is loaded only where a proxy is set. */
import { once } from "node:events"
import type { Socket } from "node:net"
import { TLSSocket } from "node:tls"
import { HttpsProxyAgent } from "https-proxy-agent"

/** Waits for the TLS handshake: until it is over the socket has bytes waiting, and Node 24 would drop the request. */
export class ProxyAgent extends HttpsProxyAgent<string> {
  override async connect(...args: Parameters<HttpsProxyAgent<string>["connect"]>): Promise<Socket> {
    const socket = await super.connect(...args)
    if (socket instanceof TLSSocket) await once(socket, "secureConnect")
    return socket
  }
}
