/**
 * Keeps the gateway's cookie from a forwarded server. A browser sends a host's cookies to all of its ports, so the
 * value is overwritten as it passes. That cannot be done inside TLS, so such a connection is not passed on.
 */
import { Transform } from "node:stream"

const COOKIE = /tandem-[0-9a-f]{8}=([0-9a-f]{1,64})/g
const COOKIE_CHARS = 80
const TLS_HANDSHAKE = Buffer.of(0x16, 0x03)

export const cookieFilter = (): Transform => {
  /** The end of what has passed, as it came. Nothing is held back, since the protocol may be any. */
  let recent = ""
  return new Transform({
    transform: (chunk: Buffer, _encoding, done) => {
      if (recent === "" && chunk[0] === TLS_HANDSHAKE[0] && (chunk[1] ?? TLS_HANDSHAKE[1]) === TLS_HANDSHAKE[1])
        return done(new Error("TLS is not forwarded"))
      const text = recent + chunk.toString("latin1")
      for (const { 0: whole, 1: value = "", index } of text.matchAll(COOKIE)) {
        const end = index + whole.length - recent.length
        if (end > 0) chunk.fill("0", Math.max(0, end - value.length), end)
      }
      recent = text.slice(-COOKIE_CHARS)
      done(undefined, chunk)
    },
  })
}
