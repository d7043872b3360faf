/** The ports at which Tandem expects someone else. A command's server there would be sent keys, or a paired browser. */
import { Effect } from "effect"
import { DEFAULT_GATEWAY_PORT } from "../../domain/limits.ts"
import type { McpServerConfig } from "../../domain/mcp/servers.ts"
import { join } from "../../domain/path.ts"
import { Disk, textOrEmpty } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Settings } from "../../services/settings.ts"
import { isLoopback } from "../system/loopback.ts"

export const gatewayPortPath = (dataDir: string): string => join(dataDir, "gateway-port")

const isAt = (port: number, address: string | undefined): boolean => {
  const url = address ? URL.parse(address.includes("://") ? address : `http://${address}`) : null
  return url !== null && Number(url.port) === port && (isLoopback(url.hostname) || url.hostname === "0.0.0.0")
}

export const whyReserved = Effect.fnUntraced(function* (port: number, servers: ReadonlyArray<McpServerConfig>) {
  const disk = yield* Disk
  const { env, dataDir } = yield* Host
  const providers = yield* (yield* Settings).latestProviders
  const stored = yield* textOrEmpty(disk, gatewayPortPath(dataDir))
  if (port === DEFAULT_GATEWAY_PORT || port === Number(stored)) return "that is the gateway's port"
  const provider = providers.find(({ baseUrl }) => isAt(port, baseUrl))
  if (provider) return `that is the port of the provider ${provider.name}`
  const server = servers.find((one) => one.type !== "stdio" && isAt(port, one.url))
  if (server) return `that is the port of the MCP server "${server.name}"`
  const others = [env.HTTPS_PROXY, env.https_proxy, env.HTTP_PROXY, env.http_proxy, env.TANDEM_OTLP_ENDPOINT]
  return others.some((address) => isAt(port, address)) ? "that is the port of your proxy or your collector" : undefined
})
