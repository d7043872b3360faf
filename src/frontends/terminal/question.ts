/**
 * An open question. One key answers it, but never a key that was meant for the draft: the question takes keys only
 * while the draft is empty and the keyboard has been still, or after Tab; and a key that others follow is text.
 */
import { matchesKey } from "@mariozechner/pi-tui"
import { Effect, Latch } from "effect"
import { TERMINAL_QUESTION_PAUSE_MS } from "../../domain/limits.ts"
import type { Composer } from "./composer/composer.ts"
import { hang, revealed, wrap } from "./drawing/layout.ts"
import { accent, bold, dim, type Lines, plain } from "./drawing/style.ts"
import { characterOf, moved } from "./menu.ts"

/** Long enough to tell a key from the start of a word, or of a paste that the terminal did not mark. */
const LONE_KEY_MS = 150

export interface Subject<A> {
  readonly callId: string
  readonly draw: (width: number) => Lines
  readonly answers: ReadonlyArray<{ readonly value: A; readonly name: string; readonly keys: ReadonlyArray<string> }>
  /** Present if the answer may be in the user's own words. */
  readonly written?: { readonly answer: (text: string) => A; readonly invitation: string; readonly effect: string }
}

export interface QuestionPanel {
  readonly callId: string
  readonly drawSubject: (width: number) => Lines
  readonly drawAnswers: (width: number) => Lines
  /** Call at every frame that shows it. */
  readonly shown: (now: number) => void
  readonly hasFocus: () => boolean
  readonly placeholder: string
  readonly hints: () => ReadonlyArray<string>
  /** Gives back the keys that belong to the draft. */
  readonly press: (key: string, now: number) => ReadonlyArray<string>
  /** Whether it took a draft that was just sent as its answer. */
  readonly offer: (text: string) => boolean
}

export const makeQuestionPanel = <A>(
  subject: Subject<A>,
  draft: Pick<Composer, "isEmpty" | "isCompleting" | "holdsCommand">,
): { readonly question: QuestionPanel; readonly answer: Effect.Effect<A> } => {
  const { answers, written } = subject
  const chosen = Latch.makeUnsafe()
  let choice: { readonly value: A; readonly key?: string } | undefined
  let shownAt: number | undefined
  let typedAt = -Infinity
  let isReady = false
  let hasFocus = false
  let isDraftOlder = true
  let wasEmpty = true
  let selected = 0
  let drawn: { readonly width: number; readonly lines: Lines } | undefined

  const choose = (value: A, key?: string): void => {
    choice = { value, key }
    chosen.openUnsafe()
  }

  /** Text can arrive with no key, from the history or an editor, and the next Enter is then meant for it. */
  const followDraft = (): void => {
    if (wasEmpty && !draft.isEmpty()) hasFocus = false
    wasEmpty = draft.isEmpty()
  }

  const shown = (now: number): void => {
    followDraft()
    shownAt ??= now
    if (draft.isEmpty()) isDraftOlder = false
    isReady = answers.length > 0 && now - shownAt >= TERMINAL_QUESTION_PAUSE_MS
    if (isReady && draft.isEmpty() && now - typedAt >= TERMINAL_QUESTION_PAUSE_MS) hasFocus = true
  }

  const press = (key: string, now: number): ReadonlyArray<string> => {
    followDraft()
    // A key that chose an answer, and is still waiting to see whether others follow it.
    const pendingKey = choice?.key
    if (pendingKey === undefined && isReady && matchesKey(key, "tab") && !draft.isEmpty() && !draft.isCompleting()) {
      hasFocus = !hasFocus
      return []
    }
    if (pendingKey === undefined && hasFocus) {
      const [next, character] = [moved(key, selected, answers.length), characterOf(key)?.toLowerCase()]
      if (next !== undefined) {
        selected = next
        return []
      }
      const picked = matchesKey(key, "enter")
        ? answers[selected]
        : answers.find(({ keys }) => character !== undefined && keys.includes(character))
      if (picked) {
        selected = answers.indexOf(picked)
        choose(picked.value, key)
        return []
      }
    }
    // "y" and then Enter is a habit from other prompts, and means what "y" does.
    if (pendingKey !== undefined && matchesKey(key, "enter")) return []
    if (pendingKey !== undefined) choice = undefined
    hasFocus = false
    typedAt = now
    return pendingKey === undefined || matchesKey(pendingKey, "enter") ? [key] : [pendingKey, key]
  }

  const answer = Effect.gen(function* () {
    while (true) {
      yield* Effect.andThen(chosen.await, chosen.close)
      const made = choice
      if (made?.key !== undefined) yield* Effect.sleep(LONE_KEY_MS)
      if (made && made === choice) return made.value
    }
  })

  const drawAnswers = (width: number): Lines =>
    answers.flatMap(({ name, keys: [digit = " ", letter] }, index) => {
      const isSelected = hasFocus && index === selected
      const unselected = hasFocus ? plain : dim
      const paint = isSelected ? (text: string) => bold(accent(text)) : unselected
      const text = paint(revealed(name)) + (letter ? dim(` (${letter})`) : "")
      return hang(`${isSelected ? accent("▸") : " "} ${dim(digit)} `, wrap(text, width - 4))
    })

  const hints = (): ReadonlyArray<string> => {
    if (hasFocus) return ["Press a key, or ↑↓ and Enter"]
    if (draft.isEmpty()) return []
    return [
      written && !isDraftOlder && !draft.holdsCommand() ? `Enter ${written.effect}` : "Enter sends",
      ...(isReady ? ["Tab to choose"] : []),
    ]
  }

  return {
    answer,
    question: {
      callId: subject.callId,
      drawSubject: (width) => {
        if (drawn?.width !== width) drawn = { width, lines: subject.draw(width) }
        return drawn.lines
      },
      drawAnswers,
      shown,
      hasFocus: () => hasFocus,
      placeholder: written?.invitation ?? "Or write to Tandem first",
      hints,
      press,
      offer: (text) => {
        if (written === undefined || isDraftOlder) return false
        choose(written.answer(text))
        return true
      },
    },
  }
}
