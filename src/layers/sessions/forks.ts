/** A fork gets its own copy of the log, of its large content and of undo's data, so it outlives its source. */
import * as fs from "node:fs"
import { Effect, Layer } from "effect"
import { folderOf } from "../../agent/session/current-session.ts"
import { listedFolder } from "../../agent/session/worktree-places.ts"
import { digest } from "../../domain/digest.ts"
import { join } from "../../domain/path.ts"
import { referencesIn } from "../../domain/session/content.ts"
import { forkOf, type ForkOptions } from "../../domain/session/fork.ts"
import type { Disk } from "../../services/disk.ts"
import type { Host } from "../../services/host.ts"
import { SessionLocks } from "../../services/session-locks.ts"
import { SessionStore, StoreError } from "../../services/session-store.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Forks } from "../../services/session/forks.ts"
import { Journal } from "../../services/session/journal.ts"
import { storeError } from "../store/file-log.ts"
import { makePrivateFolder } from "../system/syscalls.ts"
import { versionsFolder } from "../undo/folders.ts"

type Needs = Checkpoints | CurrentSession | Disk | Host | Journal | SessionLocks | SessionStore

const copyVersions = (from: string, to: string): Effect.Effect<void, StoreError> =>
  Effect.tryPromise({
    try: async () => {
      if (!fs.existsSync(from)) return
      makePrivateFolder(to)
      for (const name of await fs.promises.readdir(from))
        await fs.promises.copyFile(join(from, name), join(to, name), fs.constants.COPYFILE_FICLONE)
    },
    catch: storeError("copy undo's data to", to),
  })

const fork = Effect.fnUntraced(function* (options: ForkOptions) {
  const journal = yield* Journal
  const source = yield* CurrentSession
  const store = yield* SessionStore
  // A cancelled turn's changes are recorded after its end.
  yield* (yield* Checkpoints).settled
  // A client knows a worktree's session by its project's folder, and the fork stays in the worktree.
  const isSamePlace =
    source.worktree && (yield* listedFolder(options.cwd ?? source.cwd)) === (yield* listedFolder(source.cwd))
  const placed = isSamePlace ? { ...options, cwd: source.cwd } : options
  const { events, heading } = forkOf(journal.events, { ...journal.state(), cwd: source.cwd }, placed)
  const id = yield* store.create(yield* listedFolder(heading.cwd))
  yield* (yield* SessionLocks).claim(id)

  yield* Effect.gen(function* () {
    const log = yield* store.open(id)
    for (const { digest: name, text } of new Map(referencesIn(events).map((one) => [one.digest, one])).values()) {
      const content = yield* journal.withContents(text)
      if (digest(content) === name) yield* log.append({ records: [], contents: new Map([[name, content]]) })
    }
    yield* copyVersions(versionsFolder(source.folder), versionsFolder(yield* folderOf(id)))
    // The records come last and in one batch, so that no half of a fork is ever listed.
    yield* log.append({ records: events.map((event) => JSON.stringify(event)), contents: new Map(), heading })
    yield* log.sync
  }).pipe(
    Effect.scoped,
    Effect.onError(() => Effect.ignore(store.remove(id))),
  )
  return id
}, Effect.scoped)

export const storedForks: Layer.Layer<Forks, never, Needs> = Layer.effect(
  Forks,
  Effect.map(Effect.context<Needs>(), (services) => ({
    make: (options) =>
      fork(options).pipe(
        Effect.catchTags({
          HeldElsewhere: () => new StoreError({ message: "Another process took the new session first." }),
          SessionError: ({ message }) => new StoreError({ message }),
        }),
        Effect.provideContext(services),
      ),
  })),
)
