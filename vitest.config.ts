import { availableParallelism } from "node:os"
import { defineConfig } from "vitest/config"

// Vitest uses this to report failures, and Node 20 lacks it.
Map.groupBy ??= (items, keyOf) =>
  [...items].reduce(
    (groups, item, index) => groups.set(keyOf(item, index), [...(groups.get(keyOf(item, index)) ?? []), item]),
    new Map(),
  )

/** Together these take a fifth of the time, so they have a script of their own. */
export const LONG = [
  "test/e2e/bounds.test.ts",
  "test/e2e/log-properties.test.ts",
  "test/eval/*.test.ts",
  "test/providers/flavours.test.ts",
]

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: [...LONG, "test/browser/**", "test/postgres/**", "test/sandbox/**", "test/servers/**"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    globalSetup: "test/support/warm-cache.ts",
    // Most tests wait for processes of their own, so there are more workers than a small machine has cores.
    maxWorkers: Math.max(4, availableParallelism()),
    isolate: false,
  },
})
