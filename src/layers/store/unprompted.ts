/**
 * Editors start a session for every empty thread. One that is let go without a prompt moves to a folder that keeps only
 * the latest few, and moves back if an editor loads it. Each move is one rename, made with the lock's links inside.
 */
import * as fs from "node:fs"
import { Effect, Random, type Scope } from "effect"
import { MAX_UNPROMPTED_SESSIONS } from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { emptyReading, readRecord } from "../../domain/session/log-records.ts"
import { Host } from "../../services/host.ts"
import { onRealClock } from "../../services/real-clock.ts"
import type { SessionLocks } from "../../services/session-locks.ts"
import { makePrivateFolder, namesIn, orUndefined, readHead, statOf } from "../system/syscalls.ts"
import { isSessionId, logFile, sessionsFolder, unpromptedFolder } from "./folders.ts"
import type { SocketLocks } from "./socket-locks.ts"

const MAX_LOG_BYTES = 8192
const BEFORE_A_PROMPT = new Set<SessionEvent["_tag"]>(["Opened", "Configured", "Noticed"])

/** By then the editor has its session. */
const SWEEP_AFTER_MS = 250
/** A sweep looks at this many sessions, so that it costs the same however many there are. */
const SWEEP_SIZE = 256

/** A log with anything else in it, be that damage or a later release's record, is not ours to drop. */
const isUnprompted = (folder: string): boolean => {
  const log = logFile(folder)
  if ((statOf(log)?.size ?? Infinity) >= MAX_LOG_BYTES) return false
  const lines = orUndefined(() => readHead(log, MAX_LOG_BYTES).toString().split("\n"))
  if (lines === undefined) return false
  const reading = emptyReading()
  for (const line of lines) readRecord(reading, line)
  return reading.lost === 0 && !reading.newerFormat && reading.events.every(({ _tag }) => BEFORE_A_PROMPT.has(_tag))
}

/** `locks`, with unprompted sessions put away on release, and with one sweep for those whose process was killed. */
export const tidyingUnprompted = Effect.fnUntraced(function* (
  locks: SocketLocks,
): Effect.fn.Return<SessionLocks["Service"], never, Host | Scope.Scope> {
  const host = yield* Host
  const scope = yield* Effect.scope
  const sessions = sessionsFolder(host)
  const unprompted = unpromptedFolder(host)

  const putAway = (id: string): void => {
    if (!isUnprompted(join(sessions, id)) || locks.hasLost(id)) return
    makePrivateFolder(unprompted)
    fs.renameSync(join(sessions, id), join(unprompted, id))
    // A folder's time is that of its last holder's link.
    const dated = namesIn(unprompted).map((name) => ({
      path: join(unprompted, name),
      ms: statOf(join(unprompted, name))?.mtimeMs ?? 0,
    }))
    for (const { path } of dated.toSorted((a, b) => b.ms - a.ms).slice(MAX_UNPROMPTED_SESSIONS)) {
      // It goes out of sight first, so that nobody brings back half of it.
      fs.renameSync(path, `${path}.removed`)
      fs.rmSync(`${path}.removed`, { recursive: true, force: true })
    }
  }

  const bringBack = (id: string): boolean => {
    if (!isSessionId(id)) return false
    orUndefined(() => fs.renameSync(join(unprompted, id), join(sessions, id)))
    return fs.existsSync(logFile(join(sessions, id)))
  }

  const claim: SessionLocks["Service"]["claim"] = (id) =>
    locks.claim(id).pipe(
      Effect.retry({ while: ({ _tag }) => _tag === "SessionError" && bringBack(id), times: 3 }),
      Effect.tap(() => Effect.addFinalizer(() => Effect.sync(() => orUndefined(() => putAway(id))))),
    )

  const sweep = Effect.gen(function* () {
    const ids = yield* Random.shuffle(namesIn(sessions).filter(isSessionId))
    for (const id of ids.slice(0, SWEEP_SIZE)) {
      // One that has never been held is about to be, by the process that has just made it.
      if (isUnprompted(join(sessions, id)) && locks.wasHeld(id)) yield* Effect.ignore(Effect.scoped(claim(id)))
    }
  })
  // A process that ends sooner sweeps as it ends.
  const sweepSoon = yield* Effect.cached(
    Effect.forkIn(Effect.ensuring(onRealClock(Effect.sleep(SWEEP_AFTER_MS)), sweep), scope, { startImmediately: true }),
  )
  return { claim: (id) => Effect.tap(claim(id), () => sweepSoon) }
})
