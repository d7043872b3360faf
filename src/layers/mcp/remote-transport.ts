/**
 * A remote server. Its requests carry the stored token, and one is sent again only after a 401, which says that it was
 * not run. A call has a connection of its own: when a kept one breaks, nothing tells whether the call ran.
 */
import { extractWWWAuthenticateParams } from "@modelcontextprotocol/sdk/client/auth.js"
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js"
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js"
import type { Transport as SdkTransport } from "@modelcontextprotocol/sdk/shared/transport.js"
import { Effect, FiberSet, Option, Schema, type Scope } from "effect"
import { isWebAddress } from "../../domain/mcp/elicitation.ts"
import { hasOwnAuthorization, howToSignIn, type RemoteServerConfig } from "../../domain/mcp/servers.ts"
import { secretsIn } from "../../domain/model/headers.ts"
import { Host } from "../../services/host.ts"
import { McpError } from "../../services/mcp.ts"
import { Redactor } from "../../services/redactor.ts"
import { type Fetch, httpFetch } from "../system/http-fetch.ts"
import { loginFor, type LoginServices } from "./logins.ts"

const RpcFailure = Schema.Struct({
  error: Schema.Struct({ code: Schema.Finite, message: Schema.String, data: Schema.optional(Schema.Unknown) }),
})

const Call = Schema.fromJsonString(Schema.Struct({ method: Schema.Literal("tools/call") }))
const isCall = (body: unknown): boolean => Option.isSome(Schema.decodeUnknownOption(Call)(body))

/** The server answered a message with an HTTP error. */
export class Refusal extends Error {
  readonly status: number
  readonly rpc: (typeof RpcFailure.Type)["error"] | undefined
  readonly wantsSignIn: boolean

  constructor(status: number, body: string, advice?: { readonly text: string; readonly wantsSignIn: boolean }) {
    const rpc = Option.getOrUndefined(Schema.decodeUnknownOption(Schema.fromJsonString(RpcFailure))(body))?.error
    const words = rpc?.message ?? body.trim()
    super(advice ? `it answered HTTP ${status}. ${advice.text}` : `it answered HTTP ${status}${words && `: ${words}`}`)
    this.status = status
    this.rpc = rpc
    this.wantsSignIn = advice?.wantsSignIn ?? false
  }
}

export interface Remote {
  readonly transport: SdkTransport
  /** Resolves when every message that is on its way has been taken or refused. */
  readonly delivered: () => Promise<unknown>
  /** The refusal of an SSE server's stream, which the SDK passes on only as words. */
  readonly streamRefusal: () => Refusal | undefined
}

// The address is not quoted, since it may hold a key.
export const urlOf = ({ url }: RemoteServerConfig): Effect.Effect<URL, McpError> =>
  isWebAddress(url)
    ? Effect.succeed(new URL(url))
    : Effect.fail(new McpError({ message: 'its "url" is not an http:// or https:// address' }))

export const remoteTransport = Effect.fnUntraced(function* (
  server: RemoteServerConfig,
): Effect.fn.Return<Remote, McpError, LoginServices | Scope.Scope> {
  const { env } = yield* Host
  const { conceal } = yield* Redactor
  const url = yield* urlOf(server)
  const login = hasOwnAuthorization(server) ? undefined : yield* loginFor(url)
  const run = yield* FiberSet.makeRuntimePromise()
  const pending = new Set<Promise<unknown>>()
  let streamRefusal: Refusal | undefined
  Object.entries(server.headers).flatMap(secretsIn).forEach(conceal)

  const authorised: Fetch = async (input, init) => {
    const send = (token: string | undefined): Promise<Response> => {
      const headers = new Headers(init?.headers)
      if (token) headers.set("authorization", `Bearer ${token}`)
      return httpFetch(env, 0, isCall(init?.body))(input, { ...init, headers })
    }
    if (!login || new URL(input instanceof Request ? input.url : input).origin !== url.origin) return send(undefined)
    const token = await run(login.token)
    const response = await send(token)
    const renewed = token && response.status === 401 && (await run(login.renew(token)))
    if (!renewed) return response
    await response.body?.cancel()
    return send(renewed)
  }

  const refusalOf = async (response: Response): Promise<Refusal> => {
    const { status } = response
    const body = await response.text().catch(() => "")
    const { error, scope } = extractWWWAuthenticateParams(response)
    if (status !== 401 && error !== "insufficient_scope") return new Refusal(status, body)
    if (!login) return new Refusal(status, body, { text: "Check its Authorization header.", wantsSignIn: false })
    if (status !== 401 && scope) await run(login.wantScopes(scope.split(" ")))
    const why = status === 401 ? "" : "It needs more access than it was given. "
    return new Refusal(status, body, { text: why + howToSignIn(server.name), wantsSignIn: true })
  }

  const fetch: Fetch = async (input, init) => {
    const answer = authorised(input, init).then(async (response) => {
      const isMessage = init?.method === "POST"
      if (response.status < 400 || (!isMessage && server.type === "http")) return response
      const refusal = await refusalOf(response)
      if (isMessage) throw refusal
      streamRefusal = refusal
      return new Response(null, { status: response.status })
    })
    pending.add(answer)
    return answer.finally(() => pending.delete(answer))
  }

  const Transport = server.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport
  return {
    transport: new Transport(url, { requestInit: { headers: server.headers }, fetch }),
    delivered: () => Promise.allSettled(pending),
    streamRefusal: () => streamRefusal,
  }
})
