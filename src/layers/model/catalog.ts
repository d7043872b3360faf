/** What each provider has said of its models. It is kept on disk, so that a new session can offer them at once. */
import { Clock, Effect, Fiber, Option, Schema } from "effect"
import { nameDigest } from "../../domain/digest.ts"
import type { Provider } from "../../domain/model/provider.ts"
import { join } from "../../domain/path.ts"
import { Disk, textOrEmpty } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"

export const ListedModel = Schema.Struct({
  id: Schema.String,
  name: Schema.String,
  window: Schema.optional(Schema.Int),
  maxOutput: Schema.optional(Schema.Int),
  thinking: Schema.optional(Schema.Literals(["adaptive", "budget", "none"])),
  efforts: Schema.optional(Schema.Array(Schema.String)),
  pdfs: Schema.optional(Schema.Boolean),
  /** A server whose window is the user's choice, and may be another after each restart. */
  server: Schema.optional(Schema.Literals(["llamacpp", "lmstudio", "ollama"])),
  /** It cannot drive an agent, so it is not offered. */
  isUnfit: Schema.optional(Schema.Boolean),
})
export type ListedModel = typeof ListedModel.Type

const decodeStored = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Array(ListedModel)))

const FRESH_MS = 24 * 60 * 60 * 1000
const LOCAL_FRESH_MS = 5000
/** How long a request waits to learn what its model accepts. */
const WAIT_MS = 1500
const LOCAL_WAIT_MS = 10_000

/** By its id, or by that without a date or a default tag. llama-server answers with its one model to any name. */
export const findListed = (models: ReadonlyArray<ListedModel>, id: string): ListedModel | undefined =>
  models.find((model) => model.id === id) ??
  models.find((model) => model.id.replace(/-\d{8}$|:latest$/, "") === id) ??
  (models.length === 1 && models[0]?.server === "llamacpp" ? models[0] : undefined)

export interface Catalog {
  /** It never waits on the network. */
  readonly known: (provider: Provider) => Effect.Effect<ReadonlyArray<ListedModel>>
  readonly keep: (provider: Provider, models: ReadonlyArray<ListedModel>) => Effect.Effect<void>
  /** As `known`, after running `ask` if the list is stale or lacks the model. A failure leaves the list as it was. */
  readonly consult: (
    provider: Provider,
    id: string,
    ask: Effect.Effect<ReadonlyArray<ListedModel>, unknown>,
  ) => Effect.Effect<ReadonlyArray<ListedModel>>
}

interface Entry {
  readonly path: string
  models: ReadonlyArray<ListedModel>
  listedMs: number
  /** When this process last asked. */
  askedMs: number
}

export const makeCatalog = Effect.gen(function* () {
  const disk = yield* Disk
  const { dataDir } = yield* Host
  const scope = yield* Effect.scope
  const entries = new Map<string, Entry>()

  /** Reads the file again once another process, such as `tandem models`, has renewed it. */
  const entryOf = Effect.fnUntraced(function* ({ api, baseUrl }: Provider) {
    const key = `${api} ${baseUrl}`
    const entry = entries.get(key) ?? {
      path: join(dataDir, "models", `${nameDigest(key)}.json`),
      models: [],
      listedMs: -Infinity,
      askedMs: -Infinity,
    }
    entries.set(key, entry)
    const info = yield* disk.stat(entry.path)
    if (!info || info.modifiedMs <= entry.listedMs) return entry
    entry.models = Option.getOrElse(decodeStored(yield* textOrEmpty(disk, entry.path)), () => entry.models)
    entry.listedMs = info.modifiedMs
    return entry
  })

  const keep: Catalog["keep"] = Effect.fnUntraced(function* (provider, models) {
    const entry = yield* entryOf(provider)
    entry.models = models
    yield* Effect.ignore(disk.writePrivate(entry.path, JSON.stringify(models)), { log: "Debug" })
  })

  const consult: Catalog["consult"] = Effect.fnUntraced(function* (provider, id, ask) {
    const entry = yield* entryOf(provider)
    const now = yield* Clock.currentTimeMillis
    const listed = findListed(entry.models, id)
    const isLocal = provider.howToStart !== undefined || entry.models.some(({ server }) => server)
    const isDue = isLocal
      ? now - entry.askedMs > LOCAL_FRESH_MS
      : now - entry.askedMs > FRESH_MS && (!listed || now - entry.listedMs > FRESH_MS)
    if (!isDue) return entry.models
    entry.askedMs = now
    const renew = Effect.ignore(
      Effect.flatMap(ask, (models) => keep(provider, models)),
      { log: "Debug" },
    )
    const asking = yield* Effect.forkIn(renew, scope)
    if (isLocal || !listed) yield* Effect.timeoutOption(Fiber.await(asking), isLocal ? LOCAL_WAIT_MS : WAIT_MS)
    return entry.models
  })

  const catalog: Catalog = { known: (provider) => Effect.map(entryOf(provider), ({ models }) => models), keep, consult }
  return catalog
})
