/** What a request's headers show by themselves. `docs/security.md` has the threats that each check answers. */
import { isIP } from "node:net"
import { Redacted } from "effect"
import { DEVICE_LIFE_MS } from "../../domain/limits.ts"
import { isLoopback } from "../../layers/system/loopback.ts"
import { derive, isSame } from "./secrets.ts"

/** Another server on the same host name can set cookies of the same name, and each costs a look at the disk. */
const MOST_SECRETS = 4

export type Headers = Readonly<Record<string, string | undefined>>

export interface GuardOptions {
  readonly token: Redacted.Redacted
  readonly tls: boolean
  /** It listens on more than loopback. */
  readonly exposed: boolean
  /** Names, beside loopback's, that it may be reached by. */
  readonly names: ReadonlyArray<string>
  /** Where a proxy or a tunnel in front of it is reached. */
  readonly publicUrl: URL | undefined
}

export interface Guard {
  /** Whether the request was meant for this gateway, and comes from no other site's page. */
  readonly isOurs: (headers: Headers) => boolean
  readonly hasToken: (headers: Headers) => boolean
  /** The values of this gateway's cookie. */
  readonly secretsIn: (headers: Headers) => ReadonlyArray<string>
  /** The `Set-Cookie` value that gives `secret` to the sender of a request. */
  readonly cookieOf: (secret: string, headers: Headers) => string
}

export const makeGuard = ({ token, tls, exposed, names, publicUrl }: GuardOptions): Guard => {
  // `layers/sandbox/cookie-filter.ts` knows the cookie by the shape of its name and its value.
  const prefix = `tandem-${derive(Redacted.value(token), "name").slice(0, 8)}=`

  const urlOf = (host = ""): URL | undefined => {
    const url = `${tls ? "https" : "http"}://${host}`
    return /^[\w.:[\]-]+$/.test(host) && URL.canParse(url) ? new URL(url) : undefined
  }
  // DNS rebinding works only through a name, so an exposed gateway can accept any IP address as its `Host`.
  const isExpected = (hostname: string): boolean =>
    isLoopback(hostname) ||
    names.includes(hostname) ||
    hostname === publicUrl?.hostname ||
    (exposed && isIP(hostname.replace(/^\[|\]$/g, "")) > 0)

  return {
    isOurs: ({ host, origin }) => {
      const url = urlOf(host)
      return (
        url !== undefined &&
        isExpected(url.hostname) &&
        (origin === undefined || origin === url.origin || origin === publicUrl?.origin)
      )
    },
    hasToken: ({ authorization = "" }) => isSame(/^Bearer +(.+)$/i.exec(authorization)?.[1], Redacted.value(token)),
    secretsIn: ({ cookie = "" }) =>
      cookie
        .split(/; */)
        .filter((entry) => entry.startsWith(prefix))
        .slice(-MOST_SECRETS)
        .map((entry) => entry.slice(prefix.length)),
    cookieOf: (secret, { host }) => {
      const isSecure = tls || (publicUrl?.protocol === "https:" && urlOf(host)?.hostname === publicUrl.hostname)
      return `${prefix}${secret}; Path=/; Max-Age=${DEVICE_LIFE_MS / 1000}; HttpOnly; SameSite=Lax${isSecure ? "; Secure" : ""}`
    },
  }
}
