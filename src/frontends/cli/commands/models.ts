/** `tandem models`: what each provider that is set up, and each server on this machine, has now. */
import { DateTime, Effect } from "effect"
import { modelOf, type Provider } from "../../../domain/model/provider.ts"
import type { Price } from "../../../domain/settings/schema.ts"
import { grouped, inert } from "../../../domain/text.ts"
import { findListed } from "../../../layers/model/catalog.ts"
import { modelsOf } from "../../../layers/model/choices.ts"
import { type Found, makeSurvey } from "../../../layers/model/survey.ts"
import { Credentials } from "../../../services/credentials.ts"
import { Settings } from "../../../services/settings.ts"
import type { Invocation } from "../arguments.ts"
import { type CliProgram, CommandError, err, EXIT, out } from "../process.ts"
import type { LoginServices } from "./login.ts"

interface Row {
  readonly id: string
  readonly provider: string
  readonly contextWindow: number | undefined
  readonly price: Price | undefined
}

const table = (rows: ReadonlyArray<Row>): ReadonlyArray<string> => {
  const width = Math.max(...rows.map(({ id }) => id.length))
  return rows.map(({ id, contextWindow, price }) => {
    const window = contextWindow ? `${grouped(contextWindow)} tokens` : ""
    const cells = [id.padEnd(width), window.padStart(16), price ? `$${price.input} in, $${price.output} out` : ""]
    return inert(cells.join("  ")).replaceAll("\n", " ").trimEnd()
  })
}

export const models = ({ flags }: Invocation): CliProgram<LoginServices> =>
  Effect.gen(function* () {
    const settings = yield* Settings
    const survey = yield* makeSurvey
    const providers = yield* settings.providers
    const prices = new Map(Object.entries((yield* settings.user).prices ?? {}))
    const setUp = yield* (yield* Credentials).setUp
    const day = DateTime.formatIsoDateUtc(yield* DateTime.now)

    const ask = (provider: Provider): Effect.Effect<Found, never, LoginServices> =>
      survey.list(provider).pipe(
        Effect.catch(({ message }) => Effect.andThen(err(`tandem: ${message}\n`), survey.known(provider))),
        Effect.map((listed) => ({ provider, models: listed })),
      )
    const [own, running] = yield* Effect.all(
      [Effect.forEach(setUp, ask, { concurrency: "unbounded" }), survey.localServers],
      { concurrency: 2 },
    )
    const rows = [...own, ...running.filter(({ provider }) => !setUp.includes(provider))].flatMap(
      ({ provider, models: listed }) =>
        modelsOf(provider, listed).map(({ id }): Row => {
          const model = modelOf({ provider, id }, providers)
          const { window, price } = survey.factsOf({ provider, id }, findListed(listed, id), day)
          return { id: model, provider: provider.name, contextWindow: window, price: prices.get(model) ?? price }
        }),
    )
    if (rows.length === 0)
      return yield* new CommandError({ message: "There is no model to use yet. Run `tandem login`." })
    const lines = flags.json ? rows.map((row) => JSON.stringify(row)) : table(rows)
    return yield* Effect.as(out(`${lines.join("\n")}\n`), EXIT.ok)
  }).pipe(Effect.scoped)
