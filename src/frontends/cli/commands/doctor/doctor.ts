/** `tandem doctor`: tries each part of the set-up for real, and says how to mend what fails. */
import { Effect, Stream } from "effect"
import { join } from "../../../../domain/path.ts"
import { inert } from "../../../../domain/text.ts"
import { trySandbox } from "../../../../layers/sandbox/trial.ts"
import type { TandemServices } from "../../../../layers/tandem.ts"
import { Disk } from "../../../../services/disk.ts"
import { Host } from "../../../../services/host.ts"
import { Processes } from "../../../../services/processes.ts"
import { Redactor } from "../../../../services/redactor.ts"
import { Sandbox } from "../../../../services/sandbox.ts"
import { Settings } from "../../../../services/settings.ts"
import type { Invocation } from "../../arguments.ts"
import { folderOf } from "../../open-session.ts"
import { type CliProgram, CommandError, EXIT, out } from "../../process.ts"
import { catalogChecks } from "./catalog.ts"
import type { Check } from "./check.ts"
import { providerChecks } from "./providers.ts"
import { settingsChecks } from "./settings.ts"

const storage: Check = {
  name: "data",
  remedy: "Free some space, or point XDG_DATA_HOME at a folder that you can write to.",
  run: Effect.gen(function* () {
    const disk = yield* Disk
    const { dataDir } = yield* Host
    yield* Effect.andThen(disk.writePrivate(join(dataDir, "doctor"), "ok"), disk.remove(join(dataDir, "doctor")))
    return dataDir
  }),
}

const program = (
  name: string,
  command: Effect.Effect<string, { readonly message: string }, Processes>,
  remedy: string,
): Check => ({
  name,
  remedy,
  run: Effect.gen(function* () {
    const child = yield* (yield* Processes).spawn({ command: yield* command, args: ["--version"], cwd: "/" })
    const [version = ""] = (yield* Stream.mkString(Stream.decodeText(child.stdout))).split("\n")
    return (yield* child.exit).code === 0 ? version : yield* new CommandError({ message: "It does not run." })
  }).pipe(Effect.scoped),
})

/** It counts as a failure only for a user who has chosen `auto`. */
const sandbox = Effect.fnUntraced(function* (flags: Invocation["flags"]) {
  const configured = yield* Effect.orElseSucceed((yield* Settings).load(folderOf(flags)), () => undefined)
  const check: Check = {
    name: "sandbox",
    remedy: `${(yield* Sandbox).remedy} Until then, auto mode asks before commands.`,
    isOptional: (flags.mode ?? configured?.mode) !== "auto",
    run: Effect.as(trySandbox, "it stopped a write, a read and a connection"),
  }
  return check
})

const report = ({
  name,
  run,
  remedy,
  isOptional,
}: Check): Effect.Effect<{ readonly text: string; readonly isFailure: boolean }, never, TandemServices> =>
  Effect.match(run, {
    onSuccess: (found) => ({ text: `ok    ${name}: ${found}\n`, isFailure: false }),
    onFailure: ({ message }) => ({
      text: `${isOptional ? "note" : "FAIL"}  ${name}: ${message}\n${remedy && `      ${remedy}\n`}`,
      isFailure: !isOptional,
    }),
  })

export const doctor = ({ flags }: Invocation): CliProgram<TandemServices> =>
  Effect.gen(function* () {
    const { redact } = yield* Redactor
    const checks: ReadonlyArray<Check> = [
      ...(yield* providerChecks(flags.model, folderOf(flags))),
      storage,
      program(
        "ripgrep",
        Processes.use(({ ripgrep }) => ripgrep),
        "Install Tandem again, without --omit=optional.",
      ),
      program("bash", Effect.succeed("bash"), "Install bash, and put it on PATH."),
      yield* sandbox(flags),
      ...(yield* settingsChecks(folderOf(flags))),
      ...(yield* catalogChecks(folderOf(flags))),
    ]
    const results = yield* Effect.forEach(checks, report, { concurrency: "unbounded" })
    yield* out(redact(results.map(({ text }) => inert(text)).join("")))
    return results.some(({ isFailure }) => isFailure) ? EXIT.failure : EXIT.ok
  }).pipe(Effect.scoped)
