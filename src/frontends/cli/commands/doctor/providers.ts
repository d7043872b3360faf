/** The checks that `tandem doctor` makes of each provider that is set up, and of the model that a new session gets. */
import { Effect, Result } from "effect"
import { type Provider, type Route, routeOf } from "../../../../domain/model/provider.ts"
import { count, grouped } from "../../../../domain/text.ts"
import { findListed } from "../../../../layers/model/catalog.ts"
import { modelsOf } from "../../../../layers/model/choices.ts"
import { makeSurvey, type Survey } from "../../../../layers/model/survey.ts"
import { describeWindow, MIN_WINDOW, SMALL_WINDOW } from "../../../../layers/model/window-fit.ts"
import { Credentials, howToLogIn } from "../../../../services/credentials.ts"
import { ModelClient } from "../../../../services/model-client.ts"
import { Settings } from "../../../../services/settings.ts"
import { CommandError } from "../../process.ts"
import type { Check } from "./check.ts"

const keyCheck = (provider: Provider, name: string, remedy: string): Check => ({
  name,
  remedy,
  run: Effect.gen(function* () {
    const found = yield* (yield* Credentials).keyFor(provider)
    if (found) return `from the ${found.source}`
    return provider.needsKey ? yield* new CommandError({ message: "There is no API key." }) : "none is needed"
  }),
})

const windowNote = Effect.fnUntraced(function* (survey: Survey, route: Route) {
  const traits = yield* survey.traitsOf(route)
  const { window, windowFrom } = traits
  if (window < MIN_WINDOW)
    return yield* new CommandError({ message: `${describeWindow(route, traits)} It is too small.` })
  if (window < SMALL_WINDOW) return `. ${describeWindow(route, traits)}`
  return `; the window of ${route.id} is ${windowFrom === "assumption" ? "assumed to be " : ""}${grouped(window)} tokens`
})

/** `chosen` is the provider's own id of the model for new sessions, if that is one of its. */
const endpointCheck = (survey: Survey, provider: Provider, name: string, chosen: string | undefined): Check => ({
  name,
  remedy: `Check the key, the model's id, ${provider.baseUrlSource}, HTTPS_PROXY and your network.`,
  run: Effect.gen(function* () {
    const listed = yield* Effect.result(survey.list(provider))
    const origin = URL.parse(provider.baseUrl)?.origin
    const note = chosen === undefined ? Effect.succeed("") : windowNote(survey, { provider, id: chosen })
    if (Result.isSuccess(listed)) {
      const models = listed.success
      yield* survey.checkKey(provider)
      // A hosted provider takes ids that it does not list.
      const isComplete = provider.howToStart !== undefined || models.some(({ server }) => server)
      if (isComplete && (chosen === undefined ? models.length === 0 : !findListed(models, chosen)))
        return yield* new CommandError({ message: `${origin} has no model ${chosen ?? "yet"}. See \`tandem models\`.` })
      return `${origin} offers ${count(models.length, "model")}${yield* note}`
    }
    // A wrong address lacks a list of models just as a compatible server may. Only a request tells them apart.
    const id = chosen ?? modelsOf(provider, [])[0]?.id
    if (listed.failure.reason === "transient" || id === undefined) return yield* listed.failure
    yield* survey.tryModel({ provider, id })
    return `${origin} answers for ${id}, but lists no models${yield* note}`
  }),
})

export const providerChecks = Effect.fnUntraced(function* (flagged: string | undefined, cwd: string) {
  const settings = yield* Settings
  const survey = yield* makeSurvey
  const providers = yield* settings.latestProviders
  const setUp = yield* (yield* Credentials).setUp
  const configured = yield* Effect.orElseSucceed(settings.load(cwd), () => undefined)
  const model = flagged || configured?.model || (yield* (yield* ModelClient).defaultModel ?? Effect.succeed(""))
  const route = routeOf(model, providers)

  const running = setUp.length > 0 ? [] : (yield* survey.localServers).map(({ provider }) => provider.name)
  const offer = running.map((name) => ` Or use the server that is running here: \`tandem login ${name}\`.`).join("")
  // A provider in the settings is meant to work, even if its key is missing.
  const checked = new Set([route.provider, ...setUp, ...providers.filter(({ entry }) => entry)])
  return [...checked].flatMap((provider): ReadonlyArray<Check> => {
    const suffix = provider === providers[0] ? "" : ` ${provider.name}`
    const remedy =
      suffix || setUp.length > 0 ? howToLogIn(provider) : `Run \`tandem login\`, or set ANTHROPIC_API_KEY.${offer}`
    return [
      keyCheck(provider, `key${suffix}`, remedy),
      endpointCheck(survey, provider, `endpoint${suffix}`, provider === route.provider ? route.id : undefined),
    ]
  })
})
