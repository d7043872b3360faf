/** Pieces for tests that run Tandem in the test's own process. */
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Deferred, Effect, Stream } from "effect"
import { startSession } from "../../src/index.ts"

export const use = (name: string, input = {}) => ({ calls: [{ name, input }] })
export const tagged = (events, tag: string) => events.filter(({ _tag }) => _tag === tag)
export const lastResult = ({ messages }) => messages.at(-1).content[0].content[0].text

/** The events of one turn in a new session. */
export const oneTurn = (options = {}) =>
  Effect.flatMap(startSession({ cwd: "/", ...options }), (session) => Stream.runCollect(session.prompt("Go.")))

export const scratchFolder = Effect.acquireRelease(
  Effect.sync(() => fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "tandem-test-")))),
  (folder) => Effect.sync(() => fs.rmSync(folder, { recursive: true, force: true })),
)

/** Holds whoever passes it until it is opened, and says when someone has come. */
export const makeGate = () => {
  const [reached, opened] = [Deferred.makeUnsafe(), Deferred.makeUnsafe()]
  return {
    pass: Effect.andThen(Deferred.succeed(reached, undefined), Deferred.await(opened)),
    reached: Deferred.await(reached),
    open: Deferred.succeed(opened, undefined),
  }
}
