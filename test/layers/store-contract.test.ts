import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { fileStore, layerPlatform, memoryStore } from "../../src/index.ts"
import { hostOf, storeContract } from "../support/store-contract.ts"

const scratchHome = Effect.acquireRelease(
  Effect.sync(() => mkdtempSync(join(tmpdir(), "tandem-test-"))),
  (home) => Effect.sync(() => rmSync(home, { recursive: true })),
)

describe("files", () =>
  storeContract(
    Effect.flatMap(scratchHome, (HOME) => {
      const host = hostOf(Layer.provide(fileStore, layerPlatform({ env: { HOME } })))
      return Effect.all([host, host])
    }),
  ))

describe("memory", () => storeContract(Effect.map(hostOf(memoryStore), (host) => [host, host])))
