/** From a command's flags to the layers that it runs with. */
import { Effect } from "effect"
import { tandemLayer, type TandemServices } from "../../layers/tandem.ts"
import { TurnLimits } from "../../services/turn-limits.ts"
import { type Invocation, limitsOf, modeOf } from "./arguments.ts"
import type { CliProgram } from "./process.ts"
import { withTracing } from "./tracing.ts"

export const withAgent = ({ flags }: Invocation, program: CliProgram<TandemServices>): CliProgram =>
  program.pipe(
    Effect.provide(tandemLayer({ yes: flags.yes, modelId: flags.model, mode: modeOf(flags) })),
    Effect.provideService(TurnLimits, limitsOf(flags)),
    withTracing,
  )
