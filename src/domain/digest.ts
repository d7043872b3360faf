/** Collision-resistant names of 32 hex digits. `node:crypto` measures 5 ms to load, so a session opens without it. */
import { sha256 } from "@noble/hashes/sha2.js"
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js"

const DIGITS = 32

export const digest = (content: string | Uint8Array): string =>
  process.getBuiltinModule("node:crypto").hash("sha256", content).slice(0, DIGITS)

/** The same value, for the few paths and addresses that opening a session needs. It is far slower on long text. */
export const nameDigest = (name: string): string => bytesToHex(sha256(utf8ToBytes(name))).slice(0, DIGITS)
