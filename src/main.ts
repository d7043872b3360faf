/** The command. Each subcommand is loaded only when it is run. */
import { Effect, Result } from "effect"
import { type Invocation, parseInvocation, USAGE } from "./frontends/cli/arguments.ts"
import { acp } from "./frontends/cli/commands/acp.ts"
import { type CliProgram, EXIT, out, runMain, UsageError } from "./frontends/cli/process.ts"
import { withAgent } from "./frontends/cli/with-agent.ts"
import { VERSION } from "./layers/system/host.ts"
import type { TandemServices } from "./layers/tandem.ts"

const lazy = <R>(load: () => Promise<CliProgram<R>>): CliProgram<R> => Effect.flatten(Effect.promise(load))

const programFor = (invocation: Invocation): CliProgram => {
  const { command, flags } = invocation
  const { connect: address } = flags
  const lazyWithAgent = (load: () => Promise<CliProgram<TandemServices>>): CliProgram =>
    withAgent(invocation, lazy(load))
  switch (command) {
    case "help":
      return Effect.as(out(USAGE), EXIT.ok)
    case "version":
      return Effect.as(out(`${VERSION}\n`), EXIT.ok)
    case "self-test":
      return lazy(async () => (await import("./frontends/cli/commands/self-test.ts")).selfTest)
    case "acp":
      if (address === undefined) return withAgent(invocation, acp(invocation))
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/connect.ts")).connect(address))
    case "terminal":
    case "attach":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/terminal.ts"))[command](invocation))
    case "serve":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/serve.ts")).serve(invocation))
    case "pair":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/pair.ts")).pair(invocation))
    case "devices":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/devices.ts")).devices(invocation))
    case "print":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/print.ts")).print(invocation))
    case "sessions":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/sessions.ts")).sessions(invocation))
    case "worktrees":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/worktrees.ts")).worktrees(invocation))
    case "doctor":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/doctor/doctor.ts")).doctor(invocation))
    case "login":
    case "logout":
      return lazyWithAgent(async () =>
        (await import("./frontends/cli/commands/login.ts"))[command](invocation.words[0]),
      )
    case "mcp":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/mcp.ts")).mcp(invocation))
    case "models":
      return lazyWithAgent(async () => (await import("./frontends/cli/commands/models.ts")).models(invocation))
  }
}

runMain(
  Result.match(parseInvocation(process.argv.slice(2)), {
    onSuccess: programFor,
    onFailure: (message) => Effect.fail(new UsageError({ message })),
  }),
)
