/** From the process's arguments to its exit: flags in, layers chosen, one program run. */
import { Effect, Result } from "effect"
import { tandemLayer, type TandemServices } from "../../layers/tandem.ts"
import { TurnLimits } from "../../services/turn-limits.ts"
import { type Invocation, limitsOf, modeOf, parseInvocation } from "./arguments.ts"
import { type CliProgram, runMain, UsageError } from "./process.ts"
import { withTracing } from "./tracing.ts"

export const withAgent = ({ flags }: Invocation, program: CliProgram<TandemServices>): CliProgram =>
  program.pipe(
    Effect.provide(tandemLayer({ yes: flags.yes, modelId: flags.model, mode: modeOf(flags) })),
    Effect.provideService(TurnLimits, limitsOf(flags)),
    withTracing,
  )

export const runCommand = (programFor: (invocation: Invocation) => CliProgram): void =>
  runMain(
    Result.match(parseInvocation(process.argv.slice(2)), {
      onSuccess: programFor,
      onFailure: (message) => Effect.fail(new UsageError({ message })),
    }),
  )
