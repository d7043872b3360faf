import { once } from "node:events"
import type { Socket } from "node:net"
import { TLSSocket } from "node:tls"
import { HttpsProxyAgent } from "https-proxy-agent"

/** Node 24 drops a request whose socket has bytes waiting, as a tunnel's has in mid-handshake. So this waits that out. */
export class ProxyAgent extends HttpsProxyAgent<string> {
  override async connect(...args: Parameters<HttpsProxyAgent<string>["connect"]>): Promise<Socket> {
    const socket = await super.connect(...args)
    if (socket instanceof TLSSocket) await once(socket, "secureConnect")
    return socket
  }
}
