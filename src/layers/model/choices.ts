/** The models that a user can choose from, and the one for a user who has not chosen. */
import { Effect } from "effect"
import { modelOf, type Provider, type Providers } from "../../domain/model/provider.ts"
import type { ModelChoice } from "../../domain/session/options.ts"
import { Credentials } from "../../services/credentials.ts"
import type { Catalog, ListedModel } from "./catalog.ts"

/** Those in its settings, then those that it has listed. The first is its default. With the provider's own ids. */
export const modelsOf = (
  { entry, suggested }: Provider,
  listed: ReadonlyArray<ListedModel>,
): ReadonlyArray<ModelChoice> => {
  const named = Object.keys(entry?.models ?? {}).map((id) => ({ id, name: id }))
  const fit = listed.filter(({ isUnfit }) => !isUnfit)
  const preferred = suggested.flatMap(({ id }) => fit.find((model) => model.id === id) ?? [])
  const all = [...named, ...(listed.length > 0 ? [...preferred, ...fit] : suggested)]
  return [...new Map(all.map(({ id, name }) => [id, { id, name }])).values()]
}

/** By provider. With none set up, they are those of the first, whose key a prompt will then ask for. */
export const choicesOf = Effect.fnUntraced(function* (
  providers: Providers,
  catalog: Catalog,
): Effect.fn.Return<ReadonlyArray<ModelChoice>, never, Credentials> {
  const setUp = yield* (yield* Credentials).setUp
  const choices: Array<ModelChoice> = []
  for (const provider of setUp.length > 0 ? setUp : [providers[0]]) {
    for (const { id, name } of modelsOf(provider, yield* catalog.known(provider))) {
      const model = modelOf({ provider, id }, providers)
      choices.push({ id: model, name: model === id ? name : model, provider: provider.name })
    }
  }
  return choices
})
