import { Effect, Layer, Redacted, Stream } from "effect"
import { MAX_CONFIG_BYTES } from "../domain/limits.ts"
import { join } from "../domain/path.ts"
import { oneLine } from "../domain/text.ts"
import { type Credential, Credentials, CredentialsError } from "../services/credentials.ts"
import { Disk } from "../services/disk.ts"
import { Host } from "../services/host.ts"
import { Processes, type Program } from "../services/processes.ts"
import { Settings } from "../services/settings.ts"
import { SECRET_VARIABLES } from "./system/host.ts"
import { keychain } from "./system/platform.ts"

/** Blanking out anything shorter would mangle ordinary text. */
const MIN_SECRET_CHARS = 12
/** Long enough to unlock a keychain by hand. */
const KEYCHAIN_TIMEOUT_MS = 60_000

type Failure = { readonly message: string }

interface Store {
  readonly source: Credential["source"]
  readonly where: string
  readonly read: Effect.Effect<string, Failure>
  readonly write: (key: string) => Effect.Effect<unknown, Failure>
  readonly clear: Effect.Effect<unknown, Failure>
}

const make = Effect.gen(function* () {
  const [disk, host, processes, settings] = [yield* Disk, yield* Host, yield* Processes, yield* Settings]
  const secrets = new Set<string>()
  const secret = (value: string | undefined): Redacted.Redacted | undefined => {
    const text = value?.trim()
    if (text && text.length >= MIN_SECRET_CHARS) secrets.add(text)
    return text ? Redacted.make(text) : undefined
  }
  for (const name of SECRET_VARIABLES) secret(host.env[name])
  for (const header of host.env.ANTHROPIC_CUSTOM_HEADERS?.split("\n") ?? []) secret(header.replace(/^[^:]*:/, ""))
  const redact = (text: string): string => {
    let clean = text
    if (text.length >= MIN_SECRET_CHARS) for (const value of secrets) clean = clean.replaceAll(value, "[redacted]")
    return clean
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

  const ask = (call: Omit<Program, "cwd">): Effect.Effect<string, Failure> =>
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

  const withStore = <A>(use: (store: Store) => Effect.Effect<A, Failure>): Effect.Effect<A, CredentialsError> =>
    settings.user.pipe(
      Effect.flatMap(({ credentials }) => use(credentials === "keychain" ? system : file)),
      Effect.mapError(({ message }) => new CredentialsError({ message })),
    )

  const [apiKey, authToken] = [secret(host.env.ANTHROPIC_API_KEY), secret(host.env.ANTHROPIC_AUTH_TOKEN)]
  return Credentials.of({
    current:
      apiKey || authToken
        ? Effect.succeed({ apiKey, authToken, source: "environment" })
        : withStore(({ read, source }) =>
            Effect.map(Effect.map(read, secret), (stored) => stored && { apiKey: stored, source }),
          ),
    store: (key) =>
      withStore(({ write, where }) => {
        secret(Redacted.value(key))
        return Effect.as(write(Redacted.value(key)), where)
      }),
    clear: withStore(({ clear }) => Effect.asVoid(clear)),
    conceal: (value) => void secret(value),
    redact,
  })
})

export const storedCredentials: Layer.Layer<Credentials, never, Disk | Host | Processes | Settings> = Layer.effect(
  Credentials,
  make,
)
