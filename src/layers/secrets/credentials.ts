/**
 * Each provider's key, and which providers are set up. A login also leaves a small file of its own, so that knowing
 * who is set up takes no call to the keychain, and a server with no key can be.
 */
import { Effect, Layer, Redacted } from "effect"
import { storedSecrets } from "../../domain/mcp/tokens.ts"
import { secretsIn } from "../../domain/model/headers.ts"
import { type Provider, type Providers, routeOf } from "../../domain/model/provider.ts"
import { join } from "../../domain/path.ts"
import { type Credential, Credentials, CredentialsError } from "../../services/credentials.ts"
import { Disk, textOrEmpty } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { ModelError } from "../../services/model-client.ts"
import type { Processes } from "../../services/processes.ts"
import { Redactor } from "../../services/redactor.ts"
import { Settings } from "../../services/settings.ts"
import { type KeyStore, makeKeyStores } from "./key-stores.ts"

const NONE_SET_UP =
  "There is no API key. Run `tandem login` to choose a provider or a local server, or set a variable such as ANTHROPIC_API_KEY or OPENAI_API_KEY."

const toError = ({ message }: { readonly message: string }): CredentialsError => new CredentialsError({ message })

const make = Effect.gen(function* () {
  const disk = yield* Disk
  const host = yield* Host
  const settings = yield* Settings
  const { conceal } = yield* Redactor
  const stores = yield* makeKeyStores
  const loginsFolder = join(host.dataDir, "logins")
  const loginPath = ({ name }: Provider): string => join(loginsFolder, name)

  let concealed: Providers | undefined
  /** A tool can read any key, whichever is in use, so all are blanked out from the start. */
  const concealAll = Effect.gen(function* () {
    const providers = yield* settings.latestProviders
    const unseen = providers === concealed ? [] : providers
    concealed = providers
    for (const { keyVariables, headers } of unseen) {
      for (const name of keyVariables) conceal(host.env[name] ?? "")
      for (const secret of Object.entries(headers).flatMap(secretsIn)) conceal(secret)
    }
    for (const name of yield* stores.withFiles)
      storedSecrets(yield* Effect.orElseSucceed(stores.file(name).read, () => "")).forEach(conceal)
  })
  yield* concealAll

  const withStore = <A>(
    { name }: Provider,
    use: (store: KeyStore) => Effect.Effect<A, { readonly message: string }>,
  ): Effect.Effect<A, CredentialsError> =>
    Effect.mapError(
      Effect.flatMap(settings.user, ({ credentials }) => use(stores[credentials ?? "file"](name))),
      toError,
    )

  const fromEnvironment = ({ keyVariables }: Provider): Credential | undefined => {
    const variable = keyVariables.find((name) => host.env[name]?.trim())
    const key = variable && host.env[variable]?.trim()
    return key ? { key: Redacted.make(key), source: "environment", variable } : undefined
  }

  const stored = Effect.fnUntraced(function* (provider: Provider) {
    // The keychain is not asked for a key that may well not exist.
    if (!provider.needsKey && !(yield* disk.stat(loginPath(provider)))) return undefined
    return yield* withStore(provider, ({ read, source }) =>
      Effect.map(read, (text): Credential | undefined =>
        text.trim() ? { key: Redacted.make(text.trim()), source } : undefined,
      ),
    )
  })

  const keyFor = Effect.fnUntraced(function* (provider: Provider) {
    const credential = fromEnvironment(provider) ?? (yield* stored(provider))
    if (credential) conceal(Redacted.value(credential.key))
    return credential
  })

  const setUp = Effect.gen(function* () {
    const [first, ...all] = yield* settings.latestProviders
    const logins = yield* disk.list(loginsFolder)
    const isChosen = (provider: Provider): boolean =>
      logins.includes(provider.name) || (provider.entry !== undefined && !provider.needsKey)
    const others = all.filter(({ claimsPrefix }) => claimsPrefix)
    // A variable may be set for some other program, so a login or an entry in the settings comes before it.
    const byVariable = others.filter((one) => one.needsKey && fromEnvironment(one))
    const rest = [
      ...new Set([...others.filter((one) => isChosen(one) || (one.entry && byVariable.includes(one))), ...byVariable]),
    ]
    // Logins from before there were providers have no file of their own. The keychain is asked only if that matters.
    const isInKeychain = rest.length > 0 ? Effect.orElseSucceed(stored(first), () => undefined) : Effect.succeed(true)
    const usesKeychain = (yield* Effect.orElseSucceed(settings.user, () => undefined))?.credentials === "keychain"
    const hasFirst =
      fromEnvironment(first) ??
      (yield* usesKeychain ? isInKeychain : Effect.orElseSucceed(stored(first), () => undefined))
    return hasFirst ? [first, ...rest] : rest
  })

  const logOut = Effect.fnUntraced(function* (named?: Provider) {
    const [first, ...others] = yield* Effect.mapError(settings.providers, toError)
    const logins = yield* disk.list(loginsFolder)
    const [only, ...more] = others.filter(({ name }) => logins.includes(name))
    const provider = named ?? (only && more.length === 0 && !(yield* stored(first)) ? only : first)
    if (provider.needsKey || (yield* stored(provider))) yield* withStore(provider, ({ clear }) => clear)
    yield* Effect.mapError(disk.remove(loginPath(provider)), toError)
    return provider
  })

  return Credentials.of({
    keyFor,
    setUp,
    requireAny: Effect.gen(function* () {
      const [provider] = yield* setUp
      const needsLogin = (why: string): ModelError => new ModelError({ reason: "auth", message: why })
      const key = provider && (yield* Effect.mapError(keyFor(provider), ({ message }) => needsLogin(message)))
      if (!provider || (provider.needsKey && !key)) return yield* needsLogin(NONE_SET_UP)
    }),
    canUse: Effect.fnUntraced(function* (model) {
      const { provider } = routeOf(model, yield* settings.latestProviders)
      return !provider.needsKey || Boolean(yield* Effect.orElseSucceed(keyFor(provider), () => undefined))
    }),
    modelChosenFor: (provider) =>
      Effect.map(textOrEmpty(disk, loginPath(provider)), (model) => model.trim() || undefined),
    logIn: Effect.fnUntraced(function* (provider, { key, model = "" }) {
      if (key) conceal(Redacted.value(key))
      const where = key
        ? yield* withStore(provider, ({ write, where: place }) => Effect.as(write(Redacted.value(key)), place))
        : loginPath(provider)
      yield* Effect.mapError(disk.writePrivate(loginPath(provider), model), toError)
      return where
    }),
    logOut,
    variablesFor: Effect.fnUntraced(function* (...models: ReadonlyArray<string>) {
      // A key may have been added since the process started, and a child could print it.
      yield* concealAll
      const providers = yield* settings.latestProviders
      const used = models.map((model) => routeOf(model, providers).provider)
      const withheld = providers.flatMap((one) => (used.includes(one) || one.entry?.apiKeyEnv ? one.keyVariables : []))
      const names = providers.flatMap(({ keyVariables }) => keyVariables)
      const spare = names.filter((name) => host.publicEnv[name] !== undefined)
      return Object.fromEntries([
        ...spare.map((name) => [name, host.publicEnv[name]] as const),
        ...withheld.map((name) => [name, undefined] as const),
      ])
    }),
  })
})

export const storedCredentials: Layer.Layer<Credentials, never, Disk | Host | Processes | Redactor | Settings> =
  Layer.effect(Credentials, make)
