/** Who gets in. `docs/security.md` has the threats that each check answers. */
import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto"
import { isIP } from "node:net"
import { Redacted } from "effect"
import { PAIRING_MS } from "../../domain/limits.ts"
import { isLoopback } from "../../layers/system/loopback.ts"

const COOKIE_SECONDS = 90 * 24 * 60 * 60

type Headers = Readonly<Record<string, string | undefined>>

/** Hashing first makes the lengths equal, so the time taken says nothing about either. */
const isSame = (given: string | undefined, secret: string): boolean => {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest()
  return given !== undefined && timingSafeEqual(hash(given), hash(secret))
}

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
  readonly isAuthorised: (headers: Headers) => boolean
  /** A new pairing code, which replaces the last. */
  readonly newCode: (now: number) => string
  /** The `Set-Cookie` value that a good code earns. */
  readonly pair: (code: string | undefined, headers: Headers, now: number) => string | undefined
}

export const makeGuard = ({ token, tls, exposed, names, publicUrl }: GuardOptions): Guard => {
  // The cookie lasts across restarts and dies with the token, but does not reveal it.
  const derive = (purpose: string): string => createHmac("sha256", Redacted.value(token)).update(purpose).digest("hex")
  const cookie = `tandem-${derive("name").slice(0, 8)}=${derive("cookie")}`
  let pairing: { readonly code: string; readonly until: number } | undefined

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
    isAuthorised: ({ authorization = "", cookie: jar = "" }) =>
      isSame(/^Bearer +(.+)$/i.exec(authorization)?.[1], Redacted.value(token)) ||
      jar.split(/; */).some((entry) => isSame(entry, cookie)),
    newCode: (now) => {
      pairing = { code: randomBytes(16).toString("base64url"), until: now + PAIRING_MS }
      return pairing.code
    },
    pair: (code, { host }, now) => {
      if (pairing === undefined || now > pairing.until || !isSame(code, pairing.code)) return undefined
      const isSecure = tls || (publicUrl?.protocol === "https:" && urlOf(host)?.hostname === publicUrl.hostname)
      return `${cookie}; Path=/; Max-Age=${COOKIE_SECONDS}; HttpOnly; SameSite=Lax${isSecure ? "; Secure" : ""}`
    },
  }
}
