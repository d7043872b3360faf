import { Effect, Layer } from "effect"
import { storedJournal } from "../../src/agent/session/journal.ts"
import { layerPlatform, memoryStore, SessionStore } from "../../src/index.ts"

/** The journal of a new session in memory, with the platform below it. */
export const newJournal = Layer.unwrap(SessionStore.use((store) => Effect.map(store.create("/"), storedJournal))).pipe(
  Layer.provideMerge(memoryStore),
  Layer.provideMerge(layerPlatform({ env: { HOME: "/nonexistent" } })),
)
