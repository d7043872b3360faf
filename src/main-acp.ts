/**
 * `tandem --acp` alone, as editors start it. Its bundle lacks the parts of Effect that only other commands use, which
 * measures 4% of the start-up and 2 MB of memory.
 */
import { acp } from "./frontends/cli/commands/acp.ts"
import { runCommand, withAgent } from "./frontends/cli/run.ts"

runCommand((invocation) => withAgent(invocation, acp(invocation)))
