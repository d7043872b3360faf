import type { Environment } from "../../services/host.ts"
import type { ShellCommand } from "../../services/session/shell.ts"

export interface Launch extends ShellCommand {
  readonly cwd: string
  /** The providers' variables. One without a value is withheld. */
  readonly keys: Environment
}
