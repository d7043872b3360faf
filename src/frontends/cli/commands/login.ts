/** `tandem login` and `tandem logout`. */
import { Effect, Redacted, Result } from "effect"
import { modelOf, type Provider, routeOf } from "../../../domain/model/provider.ts"
import { count } from "../../../domain/text.ts"
import { modelsOf } from "../../../layers/model/choices.ts"
import type { EndpointServices } from "../../../layers/model/endpoint.ts"
import { makeSurvey, type Survey } from "../../../layers/model/survey.ts"
import { Credentials } from "../../../services/credentials.ts"
import type { Disk } from "../../../services/disk.ts"
import { Host } from "../../../services/host.ts"
import { ModelClient } from "../../../services/model-client.ts"
import { Settings } from "../../../services/settings.ts"
import { choose, readSecret } from "../ask-line.ts"
import { type CliProgram, CommandError, err, EXIT, out, UsageError } from "../process.ts"

export type LoginServices = Disk | EndpointServices | ModelClient

const providerNamed = Effect.fnUntraced(function* (name: string) {
  const providers = yield* (yield* Settings).providers
  const names = providers.map((one) => one.name).join(", ")
  // The name is not quoted, since it may be a key that was given in the wrong place.
  return (
    providers.find((one) => one.name.toLowerCase() === name.toLowerCase()) ??
    (yield* new UsageError({ message: `There is no such provider. There are: ${names}. A key goes on stdin.` }))
  )
})

/** A server that is running comes first, then those that take a key. */
const askForProvider = Effect.fnUntraced(function* (survey: Survey) {
  const providers = yield* (yield* Settings).providers
  const running = (yield* survey.localServers).map(({ provider, models }) => ({
    name: provider.name,
    detail: `running on this machine, with ${count(modelsOf(provider, models).length, "model")}`,
    value: provider,
  }))
  const others = providers
    .filter((provider) => !running.some(({ value }) => value === provider))
    .map((provider) => ({
      name: provider.name,
      detail: provider.howToStart ? "not found on this machine" : "",
      value: provider,
    }))
  return yield* choose("Which provider?", [...running, ...others])
})

/** Gives false on Ctrl-C. */
const storeKey = Effect.fnUntraced(function* (provider: Provider, isRequired: boolean) {
  const credentials = yield* Credentials
  if (process.stdin.isTTY && provider.keyPage) yield* err(`You can make a key at ${provider.keyPage}\n`)
  const line = yield* readSecret(
    `Paste your ${provider.name} API key${isRequired ? "" : ", if any"} (it is not shown): `,
  )
  if (line === undefined) return false
  const key = line.replace(/^(["'])(.*)\1$/, "$2")
  if (key === "" && !isRequired) return yield* Effect.as(credentials.logIn(provider, {}), true)
  if (!/^[!-~]+$/.test(key)) {
    return yield* new CommandError({
      message: key === "" ? "No key was given." : "That is not a key: it has spaces or characters outside ASCII.",
    })
  }
  yield* out(`Stored the key in ${yield* credentials.logIn(provider, { key: Redacted.make(key) })}.\n`)
  return true
})

/** Gives false on Ctrl-C. The server is asked for a key only if it wants one. */
const joinServer = Effect.fnUntraced(function* (provider: Provider, survey: Survey) {
  const first = yield* Effect.result(survey.list(provider))
  const wantsKey = Result.isFailure(first) && first.failure.reason === "auth"
  if (wantsKey && !(yield* storeKey(provider, true))) return false
  const ids = modelsOf(provider, yield* wantsKey ? survey.list(provider) : Effect.fromResult(first)).map(({ id }) => id)
  if (ids.length === 0)
    return yield* new CommandError({ message: `${provider.name} has no model. ${provider.howToStart}` })
  const entries = ids.map((id) => ({ name: id, value: id }))
  const model = ids.length > 1 && process.stdin.isTTY ? yield* choose("Which model?", entries) : ""
  if (model !== undefined) yield* (yield* Credentials).logIn(provider, { model })
  return model !== undefined
})

const warnOfEnvironment = Effect.fnUntraced(function* ({ keyVariables }: Provider) {
  const { env } = yield* Host
  const variable = keyVariables.find((name) => env[name]?.trim())
  if (variable) yield* err(`Note: a key in ${variable} is set, and wins over a stored one.\n`)
})

const sayHowToUse = Effect.fnUntraced(function* (provider: Provider, survey: Survey) {
  const settings = yield* Settings
  const providers = yield* settings.providers
  if (provider !== providers[0] && !provider.claimsPrefix)
    return yield* err(
      `Note: while ANTHROPIC_BASE_URL is set, ${provider.name} is used only if your settings name it.\n`,
    )
  const { env } = yield* Host
  const chosen = env.ANTHROPIC_MODEL || (yield* settings.user).model
  const model = chosen || (yield* (yield* ModelClient).defaultModel ?? Effect.succeed(""))
  if (routeOf(model, providers).provider === provider) return yield* out(`New sessions use ${model}.\n`)
  const id =
    (yield* (yield* Credentials).modelChosenFor(provider)) ?? modelsOf(provider, yield* survey.known(provider))[0]?.id
  const own = modelOf({ provider, id: id ?? "MODEL" }, providers)
  return yield* out(
    `New sessions still use ${model}. To change that, give --model ${own}, or set "model" in your settings.\n`,
  )
})

/** With no name it asks which provider, or on a pipe takes the first. */
export const login = (name?: string): CliProgram<LoginServices> =>
  Effect.gen(function* () {
    const survey = yield* makeSurvey
    const [first] = yield* (yield* Settings).providers
    const unnamed = process.stdin.isTTY ? askForProvider(survey) : Effect.succeed(first)
    const provider = name === undefined ? yield* unnamed : yield* providerNamed(name)
    if (!provider) return EXIT.interrupted
    const isServer = provider.howToStart !== undefined && !provider.needsKey
    if (!(isServer ? yield* joinServer(provider, survey) : yield* storeKey(provider, provider.needsKey)))
      return EXIT.interrupted
    yield* warnOfEnvironment(provider)
    return yield* Effect.as(sayHowToUse(provider, survey), EXIT.ok)
  }).pipe(Effect.scoped)

export const logout = (name?: string): CliProgram<LoginServices> =>
  Effect.gen(function* () {
    const provider = yield* (yield* Credentials).logOut(name === undefined ? undefined : yield* providerNamed(name))
    yield* out(`No key is stored now for ${provider.name}.\n`)
    return yield* Effect.as(warnOfEnvironment(provider), EXIT.ok)
  })
