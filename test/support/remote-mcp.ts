/** A remote MCP server on loopback, made of the SDK's own server and, if wanted, its authorisation server. */
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js"
import { InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js"
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js"
import { mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js"
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js"
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js"
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js"
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js"
import { onTestFinished } from "vitest"

/** The SDK's example, with refresh tokens that work once. */
class RotatingProvider extends DemoInMemoryAuthProvider {
  readonly access = new Map<string, Array<string>>()
  readonly refresh = new Map<string, Array<string>>()
  readonly issued: Array<string> = []
  /** Each refresh, as whether it was granted. */
  readonly refreshes: Array<boolean> = []
  /** A refresh waits for this. */
  gate: Promise<unknown> = Promise.resolve()

  #issue(scopes: Array<string>) {
    const [access_token, refresh_token] = [randomUUID(), randomUUID()]
    this.access.set(access_token, scopes)
    this.refresh.set(refresh_token, scopes)
    this.issued.push(access_token, refresh_token)
    return { access_token, refresh_token, token_type: "bearer", expires_in: 3600 }
  }

  override async exchangeAuthorizationCode(client, code: string) {
    return this.#issue(((await super.exchangeAuthorizationCode(client, code)).scope ?? "").split(" "))
  }

  override async exchangeRefreshToken(_client, token: string) {
    await this.gate
    const scopes = this.refresh.get(token)
    this.refreshes.push(this.refresh.delete(token))
    if (!scopes) throw new InvalidGrantError("That refresh token is spent")
    return this.#issue(scopes)
  }

  override async verifyAccessToken(token: string) {
    const scopes = this.access.get(token)
    if (!scopes) throw new InvalidTokenError("Unknown token")
    return { token, clientId: "any", scopes, expiresAt: Date.now() / 1000 + 3600 }
  }
}

const say = (text: string) => ({ content: [{ type: "text" as const, text }] })

export const remoteMcp = async ({ oauth = false, type = "http" } = {}) => {
  const app = createMcpExpressApp()
  const listener = app.listen(0, "127.0.0.1")
  await once(listener, "listening")
  onTestFinished(() => listener.close().closeAllConnections())
  const origin = `http://127.0.0.1:${listener.address().port}`
  const remote = {
    entry: { type, url: `${origin}/mcp` },
    provider: new RotatingProvider(),
    sessions: new Map(),
    /** How a request of an unknown session is answered. */
    expiry: { status: 404, body: "Not found" },
    requiredScopes: [] as Array<string>,
    /** The `Authorization` header of each request. */
    authorizations: [] as Array<string | undefined>,
    calls: 0,
    /** Answers a call in the server's place. */
    onCall: undefined as ((response) => void) | undefined,
  }

  const serve = (transport) => {
    const server = new McpServer({ name: "wiki", version: "1" })
    server.registerTool("count", { annotations: { readOnlyHint: true } }, () => say(`call ${++remote.calls}`))
    server.registerTool("token", {}, ({ authInfo }) => say(`token ${authInfo?.token}`))
    server.registerTool("grow", {}, () => (server.registerTool("grown", {}, () => say("new")), say("grew")))
    return server.connect(transport)
  }

  app.use("/mcp", (request, _response, next) => (remote.authorizations.push(request.headers.authorization), next()))
  if (oauth) {
    const resourceServerUrl = new URL(remote.entry.url)
    app.use(mcpAuthRouter({ provider: remote.provider, issuerUrl: new URL(origin), resourceServerUrl }))
    const resourceMetadataUrl = `${origin}/.well-known/oauth-protected-resource/mcp`
    const { provider: verifier } = remote
    app.use("/mcp", (request, response, next) => {
      const requiredScopes = request.body?.method === "tools/call" ? remote.requiredScopes : []
      return requireBearerAuth({ verifier, resourceMetadataUrl, requiredScopes })(request, response, next)
    })
  }
  app.all("/mcp", async (request, response) => {
    if (type === "sse" && request.method === "GET") {
      const transport = new SSEServerTransport("/mcp", response)
      remote.sessions.set(transport.sessionId, transport)
      return serve(transport)
    }
    const id = request.headers["mcp-session-id"] ?? request.query.sessionId
    if (id && !remote.sessions.has(id)) return response.status(remote.expiry.status).send(remote.expiry.body)
    if (remote.onCall && request.body?.method === "tools/call") return remote.onCall(response)
    if (type === "sse") return remote.sessions.get(id).handlePostMessage(request, response, request.body)
    let transport = remote.sessions.get(id)
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (given) => void remote.sessions.set(given, transport),
      })
      await serve(transport)
    }
    return transport.handleRequest(request, response, request.body)
  })
  return remote
}
