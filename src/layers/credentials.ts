/** The key: from the environment, else from a private file or the system keychain. */
import { Effect, Layer, Predicate, Redacted, Stream } from "effect"
import { MAX_CONFIG_BYTES } from "../domain/limits.ts"
import { join } from "../domain/path.ts"
import { oneLine } from "../domain/text.ts"
import { type Credential, Credentials, CredentialsError, HOW_TO_LOG_IN } from "../services/credentials.ts"
import { Disk } from "../services/disk.ts"
import { Host } from "../services/host.ts"
import { ModelError } from "../services/model-client.ts"
import { Processes, type Program } from "../services/processes.ts"
import { Redactor } from "../services/redactor.ts"
import { Settings } from "../services/settings.ts"
import { keychain } from "./system/platform.ts"

/** Long enough to unlock a keychain by hand. */
const KEYCHAIN_TIMEOUT_MS = 60_000

type StoreFailure = { readonly message: string }

interface Store {
  readonly source: Credential["source"]
  readonly where: string
  readonly read: Effect.Effect<string, StoreFailure>
  readonly write: (key: string) => Effect.Effect<unknown, StoreFailure>
  readonly clear: Effect.Effect<unknown, StoreFailure>
}

const make = Effect.gen(function* () {
  const disk = yield* Disk
  const host = yield* Host
  const processes = yield* Processes
  const settings = yield* Settings
  const { conceal, redact } = yield* Redactor
  const secret = (value: string = ""): Redacted.Redacted | undefined => {
    conceal(value)
    return value.trim() ? Redacted.make(value.trim()) : undefined
  }

  const path = join(host.dataDir, "api-key")
  const file: Store = {
    source: "file",
    where: path,
    read: Effect.map(disk.read(path, MAX_CONFIG_BYTES), (bytes) => new TextDecoder().decode(bytes)),
    write: (key) => disk.writePrivate(path, `${key}\n`),
    clear: disk.remove(path),
  }

  // A tool can read this file whichever key is in use, so what it holds is blanked out from the start.
  secret(yield* Effect.orElseSucceed(file.read, () => undefined))

  const ask = (call: Omit<Program, "cwd">): Effect.Effect<string, StoreFailure> =>
    Effect.gen(function* () {
      const child = yield* processes.spawn({ ...call, cwd: "/" })
      const [out = "", err = ""] = yield* Effect.forEach(
        [child.stdout, child.stderr],
        (bytes) => Stream.mkString(Stream.decodeText(bytes)),
        { concurrency: 2 },
      )
      const isMissing = call.stdin === undefined && (err.trim() === "" || err.includes("could not be found"))
      if ((yield* child.exit).code === 0 || isMissing) return out
      return yield* new CredentialsError({ message: oneLine(redact(err), 300) })
    }).pipe(
      Effect.timeout(KEYCHAIN_TIMEOUT_MS),
      Effect.scoped,
      Effect.mapError(({ message }) => new CredentialsError({ message: `The system keychain failed. ${message}` })),
    )
  const system: Store = {
    source: "keychain",
    where: "the system keychain",
    read: ask(keychain.find),
    write: (key) => ask(keychain.store(key)),
    clear: ask(keychain.clear),
  }

  const withStore = <A>(use: (store: Store) => Effect.Effect<A, StoreFailure>): Effect.Effect<A, CredentialsError> =>
    settings.user.pipe(
      Effect.flatMap(({ credentials }) => use(credentials === "keychain" ? system : file)),
      Effect.mapError(({ message }) => new CredentialsError({ message })),
    )

  const [apiKey, authToken] = [secret(host.env.ANTHROPIC_API_KEY), secret(host.env.ANTHROPIC_AUTH_TOKEN)]
  const current: Credentials["Service"]["current"] =
    apiKey || authToken
      ? Effect.succeed({ apiKey, authToken, source: "environment" })
      : withStore(({ read, source }) =>
          Effect.map(Effect.map(read, secret), (stored) => stored && { apiKey: stored, source }),
        )
  return Credentials.of({
    current,
    required: current.pipe(
      Effect.filterOrFail(Predicate.isNotUndefined, () => ({ message: "There is no API key." })),
      Effect.mapError(({ message }) => new ModelError({ reason: "auth", message: `${message} ${HOW_TO_LOG_IN}` })),
    ),
    store: (key) =>
      withStore(({ write, where }) => {
        secret(Redacted.value(key))
        return Effect.as(write(Redacted.value(key)), where)
      }),
    clear: withStore(({ clear }) => Effect.asVoid(clear)),
  })
})

export const storedCredentials: Layer.Layer<Credentials, never, Disk | Host | Processes | Redactor | Settings> =
  Layer.effect(Credentials, make)
