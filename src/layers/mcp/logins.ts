/**
 * The stored sign-in to a remote server. It is filed under the server's URL and never its name, so no other server can
 * be sent its tokens. The secrets are in the key store that the settings choose. The rest is in a small file, so that a
 * server with no sign-in takes no call to the keychain. Every change is made under a lock that all processes share,
 * since a refresh token that is used twice may cost the whole sign-in.
 */
import { refreshAuthorization } from "@modelcontextprotocol/sdk/client/auth.js"
import { OAuthError } from "@modelcontextprotocol/sdk/server/auth/errors.js"
import type { OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js"
import { Clock, Effect, Option, Schema } from "effect"
import { digest } from "../../domain/digest.ts"
import { parseTokens, storedSecrets, type Tokens } from "../../domain/mcp/tokens.ts"
import { join } from "../../domain/path.ts"
import { messageOf } from "../../domain/text.ts"
import { Disk, textOrEmpty } from "../../services/disk.ts"
import { type Environment, Host } from "../../services/host.ts"
import { McpError } from "../../services/mcp.ts"
import type { Processes } from "../../services/processes.ts"
import { Redactor } from "../../services/redactor.ts"
import { Settings } from "../../services/settings.ts"
import { makeKeyStores } from "../secrets/key-stores.ts"
import { type Fetch, httpFetch } from "../system/http-fetch.ts"
import { isLoopback } from "../system/loopback.ts"

export type LoginServices = Disk | Host | Processes | Redactor | Settings

const REQUEST_TIMEOUT_MS = 20_000
/** A lock that is older than this was left by a process that was killed. */
const STALE_LOCK_MS = REQUEST_TIMEOUT_MS + 10_000
const LOCK_RETRY_MS = 25
const RENEW_AT_SHARE = 0.9
/** OAuth's ways to say that only a new sign-in will do. */
const FINAL_REFUSALS = ["invalid_grant", "invalid_client", "unauthorized_client", "invalid_token", "access_denied"]

/** What a refresh needs besides the secrets. */
const Grant = Schema.Struct({
  tokenEndpoint: Schema.String,
  authMethods: Schema.Array(Schema.String),
  clientId: Schema.String,
  resource: Schema.optional(Schema.String),
})
export type Grant = typeof Grant.Type

const toMcpError = (error: unknown): McpError =>
  error instanceof McpError ? error : new McpError({ message: messageOf(error) })

/** Codes and tokens travel unencrypted only on this machine, or where the user's own URL is no better. */
export const checkAddress = (address: URL, server: URL): void => {
  const mayBePlain = isLoopback(address.hostname) || server.protocol === "http:"
  if (address.protocol !== "https:" && !(address.protocol === "http:" && mayBePlain))
    throw new Error(`the sign-in leads to ${address.protocol}//${address.host}, which is not an https:// address`)
}

/** For the authorisation server, which is sent none of the MCP server's headers. */
export const oauthFetch =
  (server: URL, env: Environment): Fetch =>
  async (input, init) => {
    checkAddress(new URL(input instanceof Request ? input.url : input), server)
    return httpFetch(env)(input, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) })
  }

export const tokensFrom = (given: OAuthTokens, clientSecret: string | undefined, now: number): Tokens => ({
  access: given.access_token,
  refresh: given.refresh_token,
  clientSecret,
  renewAt: given.expires_in ? now + given.expires_in * 1000 * RENEW_AT_SHARE : undefined,
})

export interface Login {
  /** The access token to send, renewed if it is about to expire. */
  readonly token: Effect.Effect<string | undefined, McpError>
  /** Another token in place of one that was refused, or undefined if only a sign-in can give one. */
  readonly renew: (refused: string) => Effect.Effect<string | undefined, McpError>
  /** Says where the tokens went. */
  readonly save: (grant: Grant, tokens: Tokens) => Effect.Effect<string, McpError>
  /** Says whether there was a sign-in. */
  readonly clear: Effect.Effect<boolean, McpError>
  /** The scopes that the server has asked for beyond a token's, which the next sign-in requests too. */
  readonly wantedScopes: Effect.Effect<ReadonlyArray<string>>
  readonly wantScopes: (scopes: ReadonlyArray<string>) => Effect.Effect<void>
}

export const loginFor = Effect.fnUntraced(function* (server: URL): Effect.fn.Return<Login, never, LoginServices> {
  const disk = yield* Disk
  const { dataDir, env } = yield* Host
  const { conceal } = yield* Redactor
  const settings = yield* Settings
  const stores = yield* makeKeyStores
  const id = digest(server.origin + server.pathname + server.search)
  const grantPath = join(dataDir, "mcp-logins", id)
  const [lockPath, scopesPath] = [`${grantPath}.lock`, `${grantPath}.scopes`]
  const store = Effect.map(settings.latestUser, ({ credentials }) => stores[credentials ?? "file"](`mcp-${id}`))

  const tryLock = Effect.gen(function* () {
    const held = yield* disk.stat(lockPath)
    if (held && Math.abs((yield* Clock.currentTimeMillis) - held.modifiedMs) > STALE_LOCK_MS)
      yield* disk.remove(lockPath)
    // Making the file fails if another process does so at the same instant. A second failure has some other cause.
    return yield* Effect.retry(disk.swap(lockPath, undefined, new Uint8Array()), { times: 3 })
  })
  const locked = <A>(change: Effect.Effect<A, { readonly message: string }>): Effect.Effect<A, McpError> =>
    Effect.acquireUseRelease(
      tryLock,
      (isOurs) => (isOurs ? Effect.asSome(change) : Effect.succeedNone),
      (isOurs) => (isOurs ? Effect.ignore(disk.remove(lockPath)) : Effect.void),
    ).pipe(
      Effect.mapError(toMcpError),
      Effect.flatMap(
        Option.match({ onSome: Effect.succeed, onNone: () => Effect.delay(locked(change), LOCK_RETRY_MS) }),
      ),
    )

  /** As last read, with the grant's file of that time. A new sign-in or a sign-out changes that file. */
  let known: { readonly grant: string; readonly tokens: Tokens | undefined } = { grant: "", tokens: undefined }

  const read = Effect.gen(function* () {
    const grant = yield* textOrEmpty(disk, grantPath)
    const stored = grant && (yield* (yield* store).read)
    if (stored) storedSecrets(stored).forEach(conceal)
    known = { grant, tokens: parseTokens(stored) }
    return known.tokens
  })

  const write = Effect.fnUntraced(function* (tokens: Tokens) {
    const { write: put, where } = yield* store
    const stored = JSON.stringify(tokens)
    storedSecrets(stored).forEach(conceal)
    known = { ...known, tokens }
    yield* put(stored)
    return where
  })

  const exchange = Effect.fnUntraced(function* (grant: Grant, refreshToken: string, clientSecret: string | undefined) {
    const { tokenEndpoint, authMethods, clientId, resource } = grant
    const metadata = {
      issuer: tokenEndpoint,
      authorization_endpoint: tokenEndpoint,
      token_endpoint: tokenEndpoint,
      response_types_supported: ["code"],
      token_endpoint_auth_methods_supported: [...authMethods],
    }
    const clientInformation = { client_id: clientId, client_secret: clientSecret }
    const options = { metadata, clientInformation, refreshToken, resource, fetchFn: oauthFetch(server, env) }
    const given = yield* Effect.tryPromise({
      try: () =>
        refreshAuthorization(tokenEndpoint, options).catch((error: unknown) => {
          if (error instanceof OAuthError && FINAL_REFUSALS.includes(error.errorCode)) return undefined
          throw error
        }),
      catch: (error) =>
        new McpError({ message: `its sign-in could not be renewed: ${messageOf(error)}`, reason: "sign_in" }),
    })
    if (given) yield* write(tokensFrom(given, clientSecret, yield* Clock.currentTimeMillis))
    return given?.access_token
  })

  const renew: Login["renew"] = (refused) =>
    locked(
      Effect.gen(function* () {
        const tokens = yield* read
        // Another process, or another request of this one, was first.
        if (tokens?.access !== refused) return tokens?.access
        const grant = Option.getOrUndefined(Schema.decodeUnknownOption(Schema.fromJsonString(Grant))(known.grant))
        if (!grant || !tokens.refresh) return undefined
        // Once the old refresh token is spent, the new one must be stored.
        return yield* Effect.uninterruptible(exchange(grant, tokens.refresh, tokens.clientSecret))
      }),
    )

  const wantedScopes = Effect.map(textOrEmpty(disk, scopesPath), (text) => text.split(" ").filter(Boolean))

  return {
    token: Effect.gen(function* () {
      const isCurrent = (yield* textOrEmpty(disk, grantPath)) === known.grant
      const tokens = isCurrent ? known.tokens : yield* Effect.mapError(read, toMcpError)
      if (!tokens?.refresh || (tokens.renewAt ?? Infinity) > (yield* Clock.currentTimeMillis)) return tokens?.access
      return (yield* Effect.orElseSucceed(renew(tokens.access), () => undefined)) ?? tokens.access
    }),
    renew,
    // The grant goes first and comes last, so that no refresh token is ever paired with another sign-in's endpoint.
    save: (grant, tokens) =>
      locked(
        Effect.gen(function* () {
          yield* disk.remove(grantPath)
          const where = yield* write(tokens)
          const { read: readBack } = yield* store
          if (parseTokens(yield* readBack)?.access !== tokens.access)
            return yield* new McpError({ message: `The tokens could not be read back from ${where}.` })
          yield* disk.writePrivate(grantPath, JSON.stringify({ ...grant, at: yield* Clock.currentTimeMillis }))
          return where
        }),
      ),
    clear: Effect.flatMap(disk.stat(grantPath), (exists) =>
      exists
        ? locked(
            Effect.gen(function* () {
              yield* (yield* store).clear
              // The settings may have chosen the file at the time.
              yield* stores.file(`mcp-${id}`).clear
              yield* Effect.forEach([grantPath, scopesPath], disk.remove)
              return true
            }),
          )
        : Effect.succeed(false),
    ),
    wantedScopes,
    wantScopes: (scopes) =>
      Effect.flatMap(wantedScopes, (earlier) =>
        Effect.ignore(disk.writePrivate(scopesPath, [...new Set([...earlier, ...scopes])].join(" "))),
      ),
  }
})
