/** The two places where a provider's key or an MCP server's tokens can be stored: a private file, and the system keychain. */
import { Effect, Stream } from "effect"
import { join } from "../../domain/path.ts"
import { oneLine } from "../../domain/text.ts"
import { type Credential, CredentialsError } from "../../services/credentials.ts"
import { Disk, readText } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Processes, type Program } from "../../services/processes.ts"
import { Redactor } from "../../services/redactor.ts"
import { keychain } from "../system/platform.ts"

/** Long enough to unlock a keychain by hand. */
const KEYCHAIN_TIMEOUT_MS = 60_000

type StoreFailure = { readonly message: string }

/** For one provider, or one sign-in. */
export interface KeyStore {
  readonly source: Credential["source"]
  readonly where: string
  /** Empty when there is no key. */
  readonly read: Effect.Effect<string, StoreFailure>
  readonly write: (key: string) => Effect.Effect<unknown, StoreFailure>
  readonly clear: Effect.Effect<unknown, StoreFailure>
}

export const makeKeyStores = Effect.gen(function* () {
  const disk = yield* Disk
  const { dataDir } = yield* Host
  const processes = yield* Processes
  const { redact } = yield* Redactor

  const file = (provider: string): KeyStore => {
    const path = join(dataDir, provider === "anthropic" ? "api-key" : `api-key-${provider}`)
    return {
      source: "file",
      where: path,
      read: readText(disk, path),
      write: (key) => disk.writePrivate(path, `${key}\n`),
      clear: disk.remove(path),
    }
  }

  const ask = (call: Omit<Program, "cwd">): Effect.Effect<string, StoreFailure> =>
    Effect.gen(function* () {
      const child = yield* processes.spawn({ ...call, cwd: "/", awayFrom: [] })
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
  const system = (provider: string): KeyStore => {
    const calls = keychain(provider)
    return {
      source: "keychain",
      where: "the system keychain",
      read: ask(calls.find),
      write: (key) => ask(calls.store(key)),
      clear: ask(calls.clear),
    }
  }

  /** The names that have a key file. */
  const withFiles = Effect.map(disk.list(dataDir), (names) =>
    names.flatMap((name) => (name === "api-key" ? "anthropic" : (/^api-key-([\w-]+)$/.exec(name)?.[1] ?? []))),
  )

  return { file, keychain: system, withFiles }
})
