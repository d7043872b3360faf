import { Effect, Layer } from "effect"
import { notice } from "../../domain/session/events.ts"
import { Warnings } from "../../services/session/warnings.ts"
import { record } from "../../services/turn/conversation.ts"

export const warnings: Layer.Layer<Warnings> = Layer.sync(Warnings, () => {
  const given = new Set<string>()
  const tell = Effect.fnUntraced(function* (severity: "info" | "warning", text: string) {
    if (given.has(text)) return
    given.add(text)
    yield* record(notice(severity, text))
  })
  return { once: (text) => tell("warning", text), inform: (text) => tell("info", text) }
})
