/**
 * The one pairing link that is valid, as a file that any process can replace. Fetching a link does not use it up,
 * since previews and prefetches do that too: each fetch is only offered a secret. The link is
 * used up when a browser first speaks to the agent with such a secret.
 */
import { randomBytes } from "node:crypto"
import { Clock, Effect, Schema } from "effect"
import { PAIRING_MS } from "../../../domain/limits.ts"
import { join } from "../../../domain/path.ts"
import { randomHex } from "../../../domain/random.ts"
import { Disk, type DiskError } from "../../../services/disk.ts"
import { jsonFile } from "../json-file.ts"
import { derive, digestOf, isSame } from "../secrets.ts"

const Stored = Schema.Struct({ digest: Schema.String, until: Schema.Finite })

const NONCE_DIGITS = 32

/** An offer carries its own proof, so none needs to be remembered. */
const offerOf = (key: string, nonce: string): string => nonce + derive(key, nonce).slice(NONCE_DIGITS)

export interface PairingLink {
  /** A new code, which voids the last one and its offers. */
  readonly renew: Effect.Effect<string, DiskError>
  /** A new secret, if `code` is the valid one. The token goes into it, so that the file is not enough to make one. */
  readonly offer: (code: string, token: string) => Effect.Effect<string | undefined, DiskError>
  readonly isOffered: (secret: string, token: string) => Effect.Effect<boolean, DiskError>
  /** Voids the code and all its offers. */
  readonly useUp: Effect.Effect<void, DiskError>
}

export const pairingLinkIn = Effect.fnUntraced(function* (folder: string): Effect.fn.Return<PairingLink, never, Disk> {
  const disk = yield* Disk
  const file = jsonFile(disk, join(folder, "link.json"), Stored)
  const validDigest = Effect.gen(function* () {
    const stored = yield* file.read
    return stored && (yield* Clock.currentTimeMillis) <= stored.until ? stored.digest : undefined
  })

  return {
    renew: Effect.gen(function* () {
      const code = randomBytes(16).toString("base64url")
      yield* file.write({ digest: digestOf(code), until: (yield* Clock.currentTimeMillis) + PAIRING_MS })
      return code
    }),
    offer: Effect.fnUntraced(function* (code, token) {
      const digest = yield* validDigest
      return digest !== undefined && isSame(digestOf(code), digest)
        ? offerOf(token + digest, yield* randomHex(NONCE_DIGITS))
        : undefined
    }),
    isOffered: (secret, token) =>
      Effect.map(
        validDigest,
        (digest) => digest !== undefined && isSame(secret, offerOf(token + digest, secret.slice(0, NONCE_DIGITS))),
      ),
    useUp: file.remove,
  }
})
