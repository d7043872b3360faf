/** Signing in to a remote server, by the SDK's OAuth client. An earlier sign-in stays until the new one has its tokens. */
import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/sdk/client/auth.js"
import type { OAuthClientInformationMixed, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js"
import { Clock, Effect, type Scope } from "effect"
import { MCP_SIGN_IN_TIMEOUT_MS } from "../../domain/limits.ts"
import { hasOwnAuthorization, type RemoteServerConfig } from "../../domain/mcp/servers.ts"
import { inert, messageOf, oneLine } from "../../domain/text.ts"
import { Host } from "../../services/host.ts"
import { McpError, type SignIn } from "../../services/mcp.ts"
import { Redactor } from "../../services/redactor.ts"
import { listenForCallback } from "./callback.ts"
import { checkAddress, loginFor, type LoginServices, oauthFetch, tokensFrom } from "./logins.ts"
import { urlOf } from "./remote-transport.ts"

const PING = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" })

/** What the SDK has learnt so far. */
interface Flow {
  discovery?: OAuthDiscoveryState
  client?: OAuthClientInformationMixed
  verifier?: string
  page?: URL
  tokens?: OAuthTokens
}

const providerFor = (flow: Flow, redirectUrl: string, state: string): OAuthClientProvider => ({
  redirectUrl,
  clientMetadata: {
    client_name: "Tandem",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  },
  state: () => state,
  discoveryState: () => flow.discovery,
  saveDiscoveryState: (discovery) => void (flow.discovery = discovery),
  clientInformation: () => flow.client,
  saveClientInformation: (client) => void (flow.client = client),
  codeVerifier: () => flow.verifier ?? "",
  saveCodeVerifier: (verifier) => void (flow.verifier = verifier),
  redirectToAuthorization: (page) => void (flow.page = page),
  tokens: () => undefined,
  saveTokens: (tokens) => void (flow.tokens = tokens),
})

/** Why a sign-in could not start, where the user can do something about it. */
const obstacle = ({ discovery, client }: Flow, status: number): string | undefined => {
  const metadata = discovery?.authorizationServerMetadata
  if (!discovery || client || metadata?.registration_endpoint) return undefined
  if (metadata) return 'it does not let clients register. Register one there, and give its id as "oauth.clientId"'
  return status === 401 ? 'it offers no OAuth. Give it a token in its "headers"' : "it does not ask for a sign-in"
}

export const signIn = Effect.fnUntraced(function* (
  server: RemoteServerConfig,
): Effect.fn.Return<SignIn, McpError, LoginServices | Scope.Scope> {
  const { env } = yield* Host
  const { conceal, redact } = yield* Redactor
  const failure = (error: unknown): McpError =>
    new McpError({ message: oneLine(inert(redact(`Could not sign in to "${server.name}": ${messageOf(error)}`)), 600) })
  const attempt = <A>(step: () => Promise<A>): Effect.Effect<A, McpError> =>
    Effect.tryPromise({ try: step, catch: failure })
  if (hasOwnAuthorization(server)) return yield* failure("its Authorization header would be sent instead. Remove that.")

  const serverUrl = yield* Effect.mapError(urlOf(server), failure)
  const login = yield* loginFor(serverUrl)
  const fetchFn = oauthFetch(serverUrl, env)
  const { clientId, clientSecret, callbackPort } = server.oauth ?? {}
  conceal(clientSecret ?? "")
  const callback = yield* listenForCallback(callbackPort)
  const flow: Flow = clientId ? { client: { client_id: clientId, client_secret: clientSecret } } : {}
  const provider = providerFor(flow, callback.url, callback.state)

  // The refusal of any request says where to sign in, and for what.
  const headers = {
    ...server.headers,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  }
  const refusal = yield* attempt(() =>
    fetchFn(serverUrl, server.type === "sse" ? { headers } : { method: "POST", headers, body: PING }),
  )
  yield* attempt(async () => refusal.body?.cancel())
  const { resourceMetadataUrl, scope: asked = "" } = extractWWWAuthenticateParams(refusal)
  const scope = [...new Set([...asked.split(" "), ...(yield* login.wantedScopes)])].join(" ").trim()
  const options = { serverUrl, resourceMetadataUrl, scope, fetchFn }

  const page = yield* attempt(async () => {
    await auth(provider, options).catch((error: unknown) => {
      throw new Error(obstacle(flow, refusal.status) ?? messageOf(error))
    })
    if (!flow.page) throw new Error("it gave no page to sign in at")
    checkAddress(flow.page, serverUrl)
    conceal(flow.client?.client_secret ?? "")
    return flow.page
  })

  const finish = Effect.gen(function* () {
    const authorizationCode = yield* Effect.timeoutOrElse(callback.code, {
      duration: MCP_SIGN_IN_TIMEOUT_MS,
      orElse: () => Effect.fail(failure(`no browser came back in ${MCP_SIGN_IN_TIMEOUT_MS / 60_000} minutes.`)),
    })
    yield* attempt(() => auth(provider, { ...options, authorizationCode }))
    const { discovery, client, tokens } = flow
    if (!discovery || !client || !tokens) return yield* failure("it gave no token.")
    const metadata = discovery.authorizationServerMetadata
    const registered = "token_endpoint_auth_method" in client ? client.token_endpoint_auth_method : undefined
    const supported = metadata?.token_endpoint_auth_methods_supported ?? []
    const grant = {
      tokenEndpoint: metadata?.token_endpoint ?? new URL("/token", discovery.authorizationServerUrl).href,
      authMethods: registered && (supported.length === 0 || supported.includes(registered)) ? [registered] : supported,
      clientId: client.client_id,
      resource: discovery.resourceMetadata?.resource,
    }
    return yield* login.save(grant, tokensFrom(tokens, client.client_secret, yield* Clock.currentTimeMillis))
  })
  return { url: page.href, paste: callback.paste, finish }
})

export const signOut = (server: RemoteServerConfig): Effect.Effect<boolean, McpError, LoginServices> =>
  urlOf(server).pipe(
    Effect.flatMap(loginFor),
    Effect.flatMap(({ clear }) => clear),
  )
