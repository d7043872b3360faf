import { createHash } from "node:crypto"

/** A collision-resistant name for some content: 32 hex digits. */
export const digest = (content: string | Uint8Array): string =>
  createHash("sha256").update(content).digest("hex").slice(0, 32)
