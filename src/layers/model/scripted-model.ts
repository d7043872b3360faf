/** Models that need no network: one that plays a script, and one that repeats the prompt. */
import { Effect, Layer, Stream } from "effect"
import { NO_USAGE, type ReplyBlock, textBlock } from "../../domain/model/message.ts"
import { ModelClient, ModelError, type ModelEvent, type ModelRequest } from "../../services/model-client.ts"

/** A string is a reply of that text. An array of texts streams as that many deltas. */
export type ScriptedReply =
  | string
  | {
      readonly text?: string | ReadonlyArray<string>
      readonly calls?: ReadonlyArray<{ readonly name: string; readonly input: Readonly<Record<string, unknown>> }>
    }

export type ScriptStep =
  | ScriptedReply
  | ((request: ModelRequest) => ScriptedReply | Effect.Effect<ScriptedReply, ModelError>)

const playing = (next: (index: number) => ScriptStep | undefined): Layer.Layer<ModelClient> =>
  Layer.sync(ModelClient, () => {
    let played = 0
    const answer = Effect.fnUntraced(function* (request: ModelRequest) {
      const index = played++
      const step = next(index)
      if (step === undefined)
        return yield* new ModelError({ reason: "fatal", message: `The script has no reply number ${index + 1}.` })
      const given = typeof step === "function" ? step(request) : step
      const reply = Effect.isEffect(given) ? yield* given : given
      const { text = [], calls = [] } = typeof reply === "string" ? { text: reply } : reply
      const deltas = typeof text === "string" ? [text] : text
      const uses = calls.map((call, n): ReplyBlock => ({ type: "tool_use", id: `call_${index + 1}_${n + 1}`, ...call }))
      const blocks = [textBlock(deltas.join("")), ...uses]
      return [
        ...deltas.map((delta): ModelEvent => ({ _tag: "Text", text: delta })),
        {
          _tag: "Done",
          reply: { blocks, stop: uses.length > 0 ? "tool_use" : "end_turn", usage: NO_USAGE, garbled: [] },
        },
      ] satisfies ReadonlyArray<ModelEvent>
    })
    return {
      stream: (request) => Stream.fromIterableEffect(answer(request)),
      contextWindow: () => Effect.succeed(200_000),
      choices: Effect.succeed([]),
    }
  })

/** Answers each request with the next step. A request past the end fails. */
export const scriptedModel = (script: ReadonlyArray<ScriptStep>): Layer.Layer<ModelClient> =>
  playing((index) => script[index])

export const echoModel: Layer.Layer<ModelClient> = playing(() => ({ messages }) => {
  const last = messages.at(-1)?.content.at(-1)
  return last?.type === "text" ? last.text : ""
})
