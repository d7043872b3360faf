/** What the tests of `auto` need of the machine. Where it lacks something they say so and are skipped, except in CI. */
import { spawnSync } from "node:child_process"

export const succeeds = (...[command, ...args]: Array<string>) => spawnSync(command, args, { cwd: "/" }).status === 0

export const has = (what: string, isThere: boolean) => {
  if (isThere) return true
  if (process.env.TANDEM_TEST_NO_SKIPS) throw new Error(`These tests need ${what}.`)
  process.stderr.write(`Skipped: the sandbox's tests that need ${what}.\n`)
  return false
}

/** Bubblewrap is tried without Tandem, so that a fault of Tandem's is never taken for a reason to skip. */
export const TRY_BUBBLEWRAP =
  "bwrap --unshare-user --unshare-net --unshare-pid --ro-bind / / --proc /proc --dev /dev true".split(" ")
