/** How the gateway's secrets are compared, stored and derived from each other. */
import { createHash, createHmac, timingSafeEqual } from "node:crypto"

export const digestOf = (secret: string): string => createHash("sha256").update(secret).digest("hex")

/** Hashing first makes the lengths equal, so the time taken says nothing about either. */
export const isSame = (given: string | undefined, secret: string): boolean =>
  given !== undefined && timingSafeEqual(Buffer.from(digestOf(given)), Buffer.from(digestOf(secret)))

/** 64 hex digits that only a holder of `key` can make, and that do not reveal it. */
export const derive = (key: string, purpose: string): string => createHmac("sha256", key).update(purpose).digest("hex")
