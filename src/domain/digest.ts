import { hash } from "node:crypto"

/** A collision-resistant name for some content: 32 hex digits. */
export const digest = (content: string | Uint8Array): string => hash("sha256", content).slice(0, 32)
