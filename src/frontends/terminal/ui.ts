/** The screen as the rest of the client uses it: things to show and ask, and what the user wants done. */
import { matchesKey } from "@mariozechner/pi-tui"
import { Context, Deferred, Effect, Latch, Queue, type Scope } from "effect"
import { MAX_HISTORY_PROMPTS } from "../../domain/limits.ts"
import { clipboardImage } from "../../layers/system/clipboard.ts"
import { editText } from "../../layers/system/text-editor.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import type { Redactor } from "../../services/redactor.ts"
import type { Item } from "../view/view.ts"
import { type Composer, makeComposer } from "./composer/composer.ts"
import type { Draft } from "./composer/draft.ts"
import { openHistory } from "./composer/history.ts"
import { makePastedImages, type PastedImages } from "./composer/pasted-images.ts"
import { drawItem } from "./drawing/items.ts"
import { SPINNER_STEP_MS } from "./drawing/style.ts"
import { makePainter, type Painter, type Scene } from "./frame.ts"
import { type Menu, openMenu } from "./menu.ts"
import { makeQuestionPanel, type Subject } from "./question.ts"
import { openScreen, type Screen } from "./screen.ts"
import type { ConversationView } from "./session/conversation.ts"

const FRAME_MS = 16
/** As many as the editor keeps for ↑. */
const RECALLED_PROMPTS = 100
const AGAIN_TO_LEAVE = "Press Ctrl-C again to leave"
const AGAIN_TO_REWIND = "Press Esc again to go back"

export type Intent =
  | { readonly _tag: "Send"; readonly draft: Draft }
  | { readonly _tag: "Open"; readonly sessionId: string; readonly cwd: string }
  | { readonly _tag: "Stop" | "Interrupt" | "NextMode" | "Expand" | "Rewind" | "Quit" }

export interface Ui {
  /** Draws and reads keys. It never ends, but for a defect. */
  readonly run: Effect.Effect<never>
  readonly intents: Queue.Queue<Intent>
  readonly composer: Composer
  readonly images: PastedImages
  readonly redraw: () => void
  /** Shows a conversation for as long as the scope lasts. */
  readonly show: (conversation: ConversationView) => Effect.Effect<void, never, Scope.Scope>
  readonly print: Painter["print"]
  readonly tell: (severity: Extract<Item, { kind: "notice" }>["severity"], text: string) => void
  /** Undefined if the user closed the menu. */
  readonly pick: <A>(menu: Menu<A>) => Effect.Effect<A | undefined>
  /** Interrupting it takes the question off the screen. */
  readonly ask: <A>(subject: Subject<A>) => Effect.Effect<A>
  readonly lend: Screen["lend"]
}

export const openUi: Effect.Effect<Ui, never, Disk | Host | Processes | Redactor | Scope.Scope> = Effect.gen(
  function* () {
    const services = Context.pick(Disk, Host, Processes)(yield* Effect.context<Disk | Host | Processes>())
    const history = yield* openHistory
    const images = makePastedImages()
    const stale = Latch.makeUnsafe(true)
    const redraw = (): void => void stale.openUnsafe()
    const screen = yield* openScreen(redraw)
    const intents = yield* Queue.unbounded<Intent>()
    const composer = makeComposer(screen.terminal, redraw)
    for (const draft of (yield* history.latest(RECALLED_PROMPTS)).toReversed()) composer.remember(draft)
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
    const tell: Ui["tell"] = (severity, text) => print((width) => drawItem({ kind: "notice", severity, text }, width))
    const lend: Screen["lend"] = (effect) =>
      Effect.andThen(
        Effect.sync(() => painter.frame(performance.now())),
        screen.lend(effect),
      )

    const interrupt = (isSecond: boolean): void => {
      if (!composer.isEmpty()) return composer.clear()
      want({ _tag: isSecond ? "Quit" : "Interrupt" })
      scene.reminder = AGAIN_TO_LEAVE
    }

    /** The Esc that stops a turn does not count towards going back, and nor does any while that turn is stopping. */
    const escape = (isSecond: boolean): void => {
      const isIdle = scene.conversation?.view().running === false && scene.conversation.waiting().length === 0
      want({ _tag: isIdle && isSecond ? "Rewind" : "Stop" })
      if (isIdle && !isSecond) scene.reminder = AGAIN_TO_REWIND
    }

    const searchHistory = Effect.gen(function* () {
      const all = [...(yield* history.latest(MAX_HISTORY_PROMPTS)), ...composer.remembered()]
      const entries = [...new Map(all.map((value) => [value.text, { value, name: value.text }])).values()]
      scene.menu = openMenu({ title: "Earlier prompts", entries, searchable: true }, (draft) => {
        scene.menu = undefined
        if (draft === undefined) return
        composer.clear()
        composer.replace(draft)
      })
    })

    const editDraft = Effect.gen(function* () {
      const { text, isShell } = composer.draft()
      const edited = yield* lend(editText(text))
      composer.replace({ text: edited, isShell: isShell && edited.startsWith("!") })
    })

    const pasteImage = Effect.map(clipboardImage(process.cwd()), (bytes) => composer.insert(`${images.add(bytes)} `))

    /** A question's answer stays out of the history on disk, since a server may have asked for a secret. */
    const type = Effect.fnUntraced(function* (key: string) {
      const [question] = scene.questions
      for (const typed of question?.press(key, performance.now()) ?? [key]) {
        const draft = composer.press(typed)
        if (draft === undefined || (!composer.isCommand(draft) && question?.offer(draft.text))) continue
        want({ _tag: "Send", draft })
        yield* history.add(draft)
      }
    })

    /** The next key is not read until this is done, so it finds the draft as this one has left it. */
    const press = Effect.fnUntraced(function* (key: string) {
      const { menu, reminder } = scene
      scene.reminder = undefined
      // In raw mode the terminal does not send this signal by itself.
      if (matchesKey(key, "ctrl+z")) yield* lend(Effect.sync(() => process.kill(0, "SIGTSTP")))
      else if (menu) menu.press(key)
      else if (matchesKey(key, "ctrl+c")) interrupt(reminder === AGAIN_TO_LEAVE)
      else if (matchesKey(key, "ctrl+d") && composer.isEmpty()) want({ _tag: "Quit" })
      else if (matchesKey(key, "escape") && !composer.isCompleting()) escape(reminder === AGAIN_TO_REWIND)
      // Two in quick succession arrive as one key.
      else if (key === "\x1b\x1b") escape(true)
      else if (matchesKey(key, "shift+tab")) want({ _tag: "NextMode" })
      else if (matchesKey(key, "ctrl+o")) want({ _tag: "Expand" })
      else if (matchesKey(key, "ctrl+r")) yield* searchHistory
      else if (matchesKey(key, "ctrl+g")) yield* editDraft
      else if (matchesKey(key, "ctrl+v")) yield* pasteImage
      else yield* type(key)
    })

    const reading = Effect.gen(function* () {
      yield* press(yield* Queue.take(screen.keys)).pipe(
        Effect.catch(({ message }) => Effect.sync(() => tell("warning", message))),
        Effect.provideContext(services),
      )
      redraw()
      // Completions are refreshed in a promise, and an Enter right behind this key must not accept a stale one.
      if (composer.isCompleting()) yield* Effect.yieldNow
    })
    const drawing = Effect.gen(function* () {
      const isMoving = scene.conversation?.view().running || scene.questions.length > 0
      yield* isMoving ? Effect.timeoutOption(stale.await, SPINNER_STEP_MS - FRAME_MS) : stale.await
      yield* stale.close
      if (screen.isOurs()) painter.frame(performance.now())
      yield* Effect.sleep(FRAME_MS)
    })

    return {
      run: Effect.raceFirst(Effect.forever(reading, { disableYield: true }), Effect.forever(drawing)),
      intents,
      composer,
      images,
      redraw,
      print,
      lend,
      tell,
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
  },
)
