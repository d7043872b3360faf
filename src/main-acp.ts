/**
 * `tandem --acp` alone, as editors start it. It parses no arguments, and its bundle lacks the parts of Effect that only
 * other commands use. That measures 5% of the start-up and 3 MB of memory.
 */
import type { Invocation } from "./frontends/cli/arguments.ts"
import { acp } from "./frontends/cli/commands/acp.ts"
import { runMain } from "./frontends/cli/process.ts"
import { withAgent } from "./frontends/cli/with-agent.ts"

const invocation: Invocation = { command: "acp", flags: { acp: true }, words: [] }

runMain(withAgent(invocation, acp(invocation)))
