/** `tandem login` and `tandem logout`. */
import { createInterface } from "node:readline"
import { Writable } from "node:stream"
import { Effect, Redacted } from "effect"
import { Credentials } from "../../services/credentials.ts"
import { type CliProgram, err, EXIT, out } from "./process.ts"

/** One line of stdin, not echoed. Undefined on Ctrl-C. */
const readSecret = Effect.callback<string | undefined>((resume) => {
  const output = new Writable({ write: (_chunk, _encoding, done) => done() })
  const reader = createInterface({ input: process.stdin, output, terminal: process.stdin.isTTY })
  // The prompt comes only now that echo is off.
  if (process.stdin.isTTY) process.stderr.write("Paste your Anthropic API key (it is not shown): ")
  const finish = (line: string | undefined): void => {
    resume(Effect.succeed(line))
    reader.close()
  }
  reader
    .once("line", finish)
    .once("SIGINT", () => finish(undefined))
    .once("close", () => resume(Effect.succeed("")))
})

const warnOfEnvironment = Effect.gen(function* () {
  const credentials = yield* Credentials
  if ((yield* credentials.current)?.source === "environment") {
    yield* err("Note: a key in ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN is set, and wins over the stored one.\n")
  }
})

export const login: CliProgram<Credentials> = Effect.gen(function* () {
  const credentials = yield* Credentials
  const line = yield* readSecret
  if (process.stdin.isTTY) yield* err("\n")
  if (line === undefined) return EXIT.interrupted
  const key = line.trim().replace(/^(["'])(.*)\1$/, "$2")
  if (!/^[!-~]+$/.test(key)) {
    return yield* Effect.fail({
      message: key === "" ? "No key was given." : "That is not a key: it has spaces or characters outside ASCII.",
    })
  }
  const place = yield* credentials.store(Redacted.make(key))
  yield* out(`Stored the key in ${place}.\n`)
  return yield* Effect.as(warnOfEnvironment, EXIT.ok)
})

export const logout: CliProgram<Credentials> = Effect.gen(function* () {
  const credentials = yield* Credentials
  yield* credentials.clear
  yield* out("No key is stored now.\n")
  return yield* Effect.as(warnOfEnvironment, EXIT.ok)
})
