/** The command: flags in, layers chosen, one program run. Only what an editor needs is loaded up front. */
import { Effect, Result } from "effect"
import { acp } from "./cli/acp.ts"
import { type Invocation, parseInvocation, USAGE } from "./cli/arguments.ts"
import { EXIT, out, type Program, runProgram, UsageError } from "./cli/process.ts"
import { VERSION } from "./layers/host.ts"
import { tandemLayer, type TandemServices } from "./layers/tandem.ts"

const lazy = <Module, R>(load: () => Promise<Module>, pick: (module: Module) => Program<R>): Program<R> =>
  Effect.flatMap(Effect.promise(load), pick)

const programFor = (invocation: Invocation): Program => {
  const { command, flags } = invocation
  const address = flags.connect
  const withAgent = (program: Program<TandemServices>): Program =>
    Effect.provide(program, tandemLayer({ yes: flags.yes, modelId: flags.model }))
  switch (command) {
    case "help":
      return Effect.as(out(USAGE), EXIT.ok)
    case "version":
      return Effect.as(out(`${VERSION}\n`), EXIT.ok)
    case "self-test":
      return lazy(
        () => import("./cli/self-test.ts"),
        ({ selfTest }) => selfTest,
      )
    case "acp":
      return withAgent(
        address === undefined
          ? acp
          : lazy(
              () => import("./cli/connect.ts"),
              ({ connect }) => connect(address),
            ),
      )
    case "terminal":
    case "attach":
      return withAgent(
        lazy(
          () => import("./cli/terminal.ts"),
          (module) => module[command](invocation),
        ),
      )
    case "serve":
      return withAgent(
        lazy(
          () => import("./cli/serve.ts"),
          ({ serve }) => serve(invocation),
        ),
      )
    case "print":
      return withAgent(
        lazy(
          () => import("./cli/print.ts"),
          ({ print }) => print(invocation),
        ),
      )
    case "sessions":
      return withAgent(
        lazy(
          () => import("./cli/sessions.ts"),
          ({ sessions }) => sessions(invocation),
        ),
      )
    case "doctor":
      return withAgent(
        lazy(
          () => import("./cli/doctor.ts"),
          ({ doctor }) => doctor(invocation),
        ),
      )
    case "login":
    case "logout":
      return withAgent(
        lazy(
          () => import("./cli/login.ts"),
          (module) => module[command],
        ),
      )
  }
}

runProgram(
  Result.match(parseInvocation(process.argv.slice(2)), {
    onSuccess: programFor,
    onFailure: (message) => Effect.fail(new UsageError({ message })),
  }),
)
