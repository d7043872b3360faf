/** The command: flags in, layers chosen, one program run. Only what an editor needs is loaded up front. */
import { Effect, Result } from "effect"
import { acp } from "./frontends/cli/acp.ts"
import { type Invocation, parseInvocation, USAGE } from "./frontends/cli/arguments.ts"
import { EXIT, out, type Program, runProgram, UsageError } from "./frontends/cli/process.ts"
import { VERSION } from "./layers/system/host.ts"
import { tandemLayer, type TandemServices } from "./layers/tandem.ts"

const lazy = <R>(load: () => Promise<Program<R>>): Program<R> => Effect.flatten(Effect.promise(load))

const programFor = (invocation: Invocation): Program => {
  const { command, flags } = invocation
  const { connect: address } = flags
  const agent = tandemLayer({ yes: flags.yes, modelId: flags.model })
  const withAgent = (load: () => Promise<Program<TandemServices>>): Program => Effect.provide(lazy(load), agent)
  switch (command) {
    case "help":
      return Effect.as(out(USAGE), EXIT.ok)
    case "version":
      return Effect.as(out(`${VERSION}\n`), EXIT.ok)
    case "self-test":
      return lazy(async () => (await import("./frontends/cli/self-test.ts")).selfTest)
    case "acp":
      if (address === undefined) return Effect.provide(acp, agent)
      return withAgent(async () => (await import("./frontends/cli/connect.ts")).connect(address))
    case "terminal":
    case "attach":
      return withAgent(async () => (await import("./frontends/cli/terminal.ts"))[command](invocation))
    case "serve":
      return withAgent(async () => (await import("./frontends/cli/serve.ts")).serve(invocation))
    case "print":
      return withAgent(async () => (await import("./frontends/cli/print.ts")).print(invocation))
    case "sessions":
      return withAgent(async () => (await import("./frontends/cli/sessions.ts")).sessions(invocation))
    case "doctor":
      return withAgent(async () => (await import("./frontends/cli/doctor.ts")).doctor(invocation))
    case "login":
    case "logout":
      return withAgent(async () => (await import("./frontends/cli/login.ts"))[command])
  }
}

runProgram(
  Result.match(parseInvocation(process.argv.slice(2)), {
    onSuccess: programFor,
    onFailure: (message) => Effect.fail(new UsageError({ message })),
  }),
)
