/** The screen as the rest of the client uses it: things to show and ask, and what the user wants done. */
import { matchesKey } from "@mariozechner/pi-tui"
import { Deferred, Effect, Latch, Queue, type Scope } from "effect"
import type { Item } from "../view/view.ts"
import { type Composer, makeComposer } from "./composer.ts"
import type { ConversationView } from "./conversation.ts"
import { makePainter, type Painter, type Scene } from "./frame.ts"
import { drawItem } from "./items.ts"
import { type Menu, openMenu } from "./menu.ts"
import { makeQuestionPanel, type Subject } from "./question.ts"
import { openScreen, type Screen } from "./screen.ts"
import { SPINNER_STEP_MS } from "./style.ts"

const FRAME_MS = 16

export type Intent =
  | { readonly _tag: "Send"; readonly text: string }
  | { readonly _tag: "Stop" | "Interrupt" | "NextMode" | "Expand" | "Quit" }

export interface Ui {
  /** Draws and reads keys. It never ends, but for a defect. */
  readonly run: Effect.Effect<never>
  readonly intents: Queue.Dequeue<Intent>
  readonly composer: Composer
  readonly redraw: () => void
  /** Shows a conversation for as long as the scope lasts. */
  readonly show: (conversation: ConversationView) => Effect.Effect<void, never, Scope.Scope>
  readonly print: Painter["print"]
  readonly tell: (severity: Extract<Item, { kind: "notice" }>["severity"], text: string) => void
  /** Undefined if the user closed the menu. */
  readonly pick: <A>(menu: Menu<A>) => Effect.Effect<A | undefined>
  /** Interrupting it takes the question off the screen. */
  readonly ask: <A>(subject: Subject<A>) => Effect.Effect<A>
  readonly aside: Screen["aside"]
}

export const openUi: Effect.Effect<Ui, never, Scope.Scope> = Effect.gen(function* () {
  const stale = Latch.makeUnsafe(true)
  const redraw = (): void => void stale.openUnsafe()
  const screen = yield* openScreen(redraw)
  const intents = yield* Queue.unbounded<Intent>()
  const composer = makeComposer(screen.terminal, redraw)
  const scene: Scene = { conversation: undefined, menu: undefined, questions: [], reminder: undefined }
  const painter = makePainter(screen, composer, scene)
  yield* Effect.addFinalizer(() => Effect.sync(painter.close))

  const want = (intent: Intent): void => void Queue.offerUnsafe(intents, intent)
  const change = (patch: () => Partial<Scene>): Effect.Effect<void> =>
    Effect.sync(() => {
      Object.assign(scene, patch())
      redraw()
    })
  const print: Painter["print"] = (draw) => {
    painter.print(draw)
    redraw()
  }
  const aside: Screen["aside"] = (effect) =>
    Effect.andThen(
      Effect.sync(() => painter.frame(performance.now())),
      screen.aside(effect),
    )

  const interrupt = (isSecond: boolean): void => {
    if (!composer.isEmpty()) return composer.clear()
    want({ _tag: isSecond ? "Quit" : "Interrupt" })
    scene.reminder = "Press Ctrl-C again to leave"
  }

  const press = (key: string): void => {
    const { menu, questions, reminder } = scene
    const [question] = questions
    scene.reminder = undefined
    if (menu) return menu.press(key)
    if (matchesKey(key, "ctrl+c")) return interrupt(reminder !== undefined)
    if (matchesKey(key, "ctrl+d") && composer.isEmpty()) return want({ _tag: "Quit" })
    if (matchesKey(key, "escape") && !composer.isCompleting()) return want({ _tag: "Stop" })
    if (matchesKey(key, "shift+tab")) return want({ _tag: "NextMode" })
    if (matchesKey(key, "ctrl+o")) return want({ _tag: "Expand" })
    for (const typed of question?.press(key, performance.now()) ?? [key]) {
      const text = composer.press(typed)
      if (text !== undefined && !question?.offer(text)) want({ _tag: "Send", text })
    }
  }

  // In raw mode the terminal does not send this signal by itself.
  const suspend = aside(Effect.sync(() => process.kill(0, "SIGTSTP")))
  const reading = Effect.gen(function* () {
    const key = yield* Queue.take(screen.keys)
    if (matchesKey(key, "ctrl+z")) return yield* suspend
    press(key)
    redraw()
    // Completions are refreshed in a promise, and an Enter right behind this key must not accept a stale one.
    if (composer.isCompleting()) yield* Effect.yieldNow
  })
  const drawing = Effect.gen(function* () {
    const isMoving = scene.conversation?.view().running || scene.questions.length > 0
    yield* isMoving ? Effect.timeoutOption(stale.await, SPINNER_STEP_MS - FRAME_MS) : stale.await
    yield* stale.close
    painter.frame(performance.now())
    yield* Effect.sleep(FRAME_MS)
  })

  return {
    run: Effect.raceFirst(Effect.forever(reading, { disableYield: true }), Effect.forever(drawing)),
    intents,
    composer,
    redraw,
    print,
    aside,
    tell: (severity, text) => print((width) => drawItem({ kind: "notice", severity, text }, width)),
    show: (conversation) =>
      Effect.acquireRelease(
        change(() => ({ conversation })),
        () => Effect.sync(painter.close),
      ),
    pick: <A>(menu: Menu<A>) =>
      Effect.suspend(() => {
        const picked = Deferred.makeUnsafe<A | undefined>()
        return Effect.acquireUseRelease(
          change(() => ({ menu: openMenu(menu, (value) => Deferred.doneUnsafe(picked, Effect.succeed(value))) })),
          () => Deferred.await(picked),
          () => change(() => ({ menu: undefined })),
        )
      }),
    ask: (subject) =>
      Effect.suspend(() => {
        const { question, answer } = makeQuestionPanel(subject, composer)
        return Effect.acquireUseRelease(
          change(() => {
            screen.ring()
            return { questions: [...scene.questions, question] }
          }),
          () => answer,
          () => change(() => ({ questions: scene.questions.filter((other) => other !== question) })),
        )
      }),
  }
})
