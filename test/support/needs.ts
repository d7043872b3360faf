import { resolve } from "node:path"
import { Effect } from "effect"
import { nodeDisk } from "../../src/layers/system/disk.ts"
import { needsOf } from "../../src/tools/bash.ts"

/** What the `bash` tool says that a command line needs. */
export const needsOfLine = (line: string, cwd: string) =>
  Effect.runPromise(Effect.provide(needsOf(line, { cwd, resolve: (path) => resolve(cwd, path) }), nodeDisk))
