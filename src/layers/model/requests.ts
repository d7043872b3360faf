/** Makes one attempt at a reply, in the words of the model's API. A parameter that the server refuses is left out. */
import { Effect, Stream } from "effect"
import { contextUsed } from "../../domain/model/message.ts"
import type { Api, Route } from "../../domain/model/provider.ts"
import type { ModelError, ModelEvent, ModelRequest, Reply } from "../../services/model-client.ts"
import type { Adapter, WireRequest } from "./apis/adapter.ts"
import type { Catalog } from "./catalog.ts"
import { saidIn, suspectingPdfs } from "./complaints.ts"
import { endpointOf, type EndpointServices } from "./endpoint.ts"
import { exchange } from "./exchange.ts"
import { lessonsIn } from "./quirks.ts"
import { type Lesson, makeTraits, type ModelTraits, type Traits } from "./traits.ts"
import {
  cutPrompt,
  describeWindow,
  estimateTokens,
  explained,
  misfit,
  SMALL_WINDOW,
  withTrueStop,
} from "./window-fit.ts"

const ADAPTERS: Readonly<Record<Api, () => Promise<{ readonly adapter: Adapter }>>> = {
  messages: () => import("./apis/messages.ts"),
  chat: () => import("./apis/chat.ts"),
  responses: () => import("./apis/responses.ts"),
}

/** Two lessons could undo each other, so one request learns only so many. */
const MAX_LESSONS = 8

export interface Requests {
  readonly traits: ModelTraits
  readonly loadAdapter: (api: Api) => Effect.Effect<Adapter>
  readonly stream: (route: Route, request: ModelRequest) => Stream.Stream<ModelEvent, ModelError, EndpointServices>
}

const wording = ({ body, headers }: WireRequest): string => JSON.stringify([headers, body])

export const makeRequests = (catalog: Catalog): Requests => {
  const traits = makeTraits(catalog)
  const adapters = new Map<Api, Adapter>()
  /** For each model, its own count of a request over our estimate. */
  const density = new Map<string, number>()

  const loadAdapter: Requests["loadAdapter"] = (api) => {
    const loaded = adapters.get(api)
    if (loaded) return Effect.succeed(loaded)
    return Effect.map(Effect.promise(ADAPTERS[api]), ({ adapter }) => {
      adapters.set(api, adapter)
      return adapter
    })
  }

  const attempt = Effect.fnUntraced(function* (
    route: Route,
    request: ModelRequest,
    trial: ReadonlyArray<Lesson>,
  ): Effect.fn.Return<Stream.Stream<ModelEvent, ModelError, EndpointServices>, ModelError, EndpointServices> {
    const endpoint = yield* endpointOf(route.provider)
    const adapter = yield* loadAdapter(route.provider.api)
    const current = trial.reduce<Traits>((all, lesson) => ({ ...all, ...lesson }), yield* traits.of(route))
    const word = (given: Traits): WireRequest => adapter({ ...request, model: route.id }, given)
    const { body: json, ...wire } = word(current)
    // As bytes the request is held once, and off the heap, for as long as its reply takes.
    const body = Buffer.from(JSON.stringify(json))
    const estimate = (): number => estimateTokens(request, body.length)
    const tokens = (): number => Math.round(estimate() * (density.get(request.model) ?? 1))
    const refusal = misfit(route, current, request, tokens)
    if (refusal) return yield* refusal

    const settle = (reply: Reply): Reply => {
      // A lesson is kept only now that it has helped, so a refusal with another cause costs later requests nothing.
      for (const lesson of trial) traits.learn(route, lesson)
      const whole = withTrueStop(reply, current)
      if (!current.server) return whole
      const isFirst = !density.has(request.model)
      density.set(request.model, Math.max(1, contextUsed(reply.usage) / estimate()))
      if (!isFirst || current.window >= SMALL_WINDOW) return whole
      return { notice: `${describeWindow(route, current)} Until then, little fits at a time.`, ...whole }
    }

    const recover = (error: ModelError): Stream.Stream<ModelEvent, ModelError, EndpointServices> => {
      const { reason, window } = error
      if (reason !== "invalid" && reason !== "overflow") return Stream.fail(error)
      if (window !== undefined) traits.learn(route, { window })
      // Some servers count the longest possible reply against the window.
      const shorter = window && /max_tokens|completion|output/i.test(saidIn(error)) ? Math.floor(window / 4) : Infinity
      const lessons: ReadonlyArray<Lesson> =
        reason === "invalid"
          ? lessonsIn(saidIn(error), current, request.effort)
          : [{ maxOutput: current.maxOutput && Math.min(current.maxOutput, shorter) }]
      const sent = wording(word(current))
      const lesson = lessons.find((one) => wording(word({ ...current, ...one })) !== sent)
      if (!lesson || trial.length === MAX_LESSONS) return Stream.fail(explained(error, route, current, tokens()))
      return Stream.unwrap(attempt(route, request, [...trial, lesson]))
    }

    const events = exchange(endpoint, wire, body).pipe(
      Stream.map((event): ModelEvent => (event._tag === "Done" ? { _tag: "Done", reply: settle(event.reply) } : event)),
      Stream.catch(recover),
    )
    return Stream.mapArrayEffect(events, (batch) => {
      const last = batch.at(-1)
      const cut = last?._tag === "Done" && cutPrompt(route, current, last.reply)
      return cut ? Effect.fail(cut) : Effect.succeed(batch)
    })
  })

  const stream: Requests["stream"] = (route, request) =>
    Stream.mapError(Stream.unwrap(attempt(route, request, [])), (error) => suspectingPdfs(error, request.messages))

  return { traits, loadAdapter, stream }
}
