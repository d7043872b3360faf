import { expect, test } from "vitest"
import { digest, nameDigest } from "../../src/domain/digest.ts"

// Stored session ids and file names hold digests of paths, so these must never differ.
test.for(["", "/home/a/project", "/home/é/项目/😀", "/half/\ud83d", "/deep".repeat(300)])(
  "a name has the digest that it has as content (%#)",
  (name) => expect(nameDigest(name)).toBe(digest(name)),
)
