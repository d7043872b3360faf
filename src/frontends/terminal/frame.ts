/** Everything that is on screen, and how one frame of it is laid out. */
import { emptyView, runsOwnCommand, type View } from "../view/view.ts"
import type { Composer } from "./composer/composer.ts"
import { fit, hang, hintLines, label, spaced } from "./drawing/layout.ts"
import { drawActivity, drawStatus } from "./drawing/status.ts"
import { bold, dim, type Lines, spinnerAt, yellow } from "./drawing/style.ts"
import type { Block } from "./drawing/transcript.ts"
import type { OpenMenu } from "./menu.ts"
import type { QuestionPanel } from "./question.ts"
import type { Screen } from "./screen.ts"
import type { ConversationView } from "./session/conversation.ts"

export interface Scene {
  conversation: ConversationView | undefined
  menu: OpenMenu | undefined
  /** The first is the one that is shown. */
  questions: ReadonlyArray<QuestionPanel>
  /** Takes the place of the status line until the next key. */
  reminder: string | undefined
}

export interface Painter {
  readonly frame: (now: number) => void
  /** Adds to the scrollback, after all of the conversation that is final. */
  readonly print: (draw: (width: number) => Lines) => void
  /** Prints what is still changing, as it stands. */
  readonly close: () => void
}

const WIDE_COLUMNS = 46
const BAR = `${yellow("┃")} `
const barred = (lines: Lines): Lines => hang(BAR, lines, BAR)

export const makePainter = (screen: Screen, composer: Composer, scene: Scene): Painter => {
  const blocks: Array<Block> = []
  const printedSubjects = new WeakSet<QuestionPanel>()
  let previous: Block | undefined
  let runningSince: number | undefined

  const settle = (): void => {
    const { conversation } = scene
    for (const block of conversation?.transcript.settle(conversation.view(), screen.width()) ?? []) blocks.push(block)
  }
  const print: Painter["print"] = (draw) => {
    settle()
    blocks.push({ lines: draw(screen.width()) })
  }

  /** A subject too tall for the screen goes to the scrollback, where all of it can be read. */
  const drawQuestion = (question: QuestionPanel, room: number): Lines => {
    const width = screen.width() - 2
    const [subject, answers] = [question.drawSubject(width), question.drawAnswers(width)]
    if (!printedSubjects.has(question) && subject.length + 1 + answers.length > room) {
      printedSubjects.add(question)
      blocks.push({ lines: barred(subject) })
    }
    const pointer = [`${subject[0]} ${dim(`(${subject.length} lines, above)`)}`]
    return barred(spaced([printedSubjects.has(question) ? pointer : subject, answers]))
  }

  const drawBottom = (view: View): string => {
    if (scene.reminder) return `  ${bold(scene.reminder)}`
    return composer.isShell() ? `  ${yellow("Enter runs this as your own command")}` : drawStatus(view)
  }

  const drawLive = (now: number): Lines => {
    const { conversation, menu } = scene
    const [width, spinner] = [screen.width(), spinnerAt(now)]
    const rule = dim("─".repeat(width))
    const view = conversation?.view() ?? emptyView
    const question = menu ? undefined : scene.questions[0]
    runningSince = view.running ? (runningSince ?? now) : undefined
    const changing = conversation?.transcript.live(view, width, spinner, question?.callId) ?? []
    if (menu) return spaced([changing, [rule, ...menu.draw(width, screen.height())]])
    if (!conversation) return []

    question?.shown(now)
    const idle = width < WIDE_COLUMNS ? "Ask anything, or / for commands" : "Ask anything; / commands, @ files, ! shell"
    const placeholder = question?.placeholder ?? (view.running && !runsOwnCommand(view) ? "Steer the turn" : idle)
    const footer = [rule, ...composer.draw(width, placeholder, !question?.hasFocus()), "", drawBottom(view)]
    const waiting = conversation.waiting().map((text) => dim(fit(`› ${label(text)}`, width)))
    const activity = runningSince === undefined ? [] : [drawActivity(view, spinner, now - runningSince)]
    const asking = question && [
      ...drawQuestion(question, screen.height() - footer.length - 3),
      "",
      ...hintLines(width, ...question.hints(), "Esc stops the turn"),
    ]
    return [...spaced([changing, waiting, asking ?? activity]), ...footer]
  }

  /** A blank line goes before each block, but a run of one-line calls reads as a list. */
  const withGap = (block: Block): Lines => {
    if (block.lines.length === 0) return []
    const isListed = [previous, block].every((one) => one?.isCall && one.lines.length === 1)
    previous = block
    return isListed || block.isAttached ? block.lines : ["", ...block.lines]
  }
  const paint = (live: Lines, isAttached = false): void =>
    screen.paint(blocks.splice(0).flatMap(withGap), live.length > 0 && !isAttached ? ["", ...live] : live)

  return {
    frame: (now) => {
      settle()
      paint(drawLive(now), scene.conversation !== undefined && runsOwnCommand(scene.conversation.view()))
    },
    print,
    close: () => {
      const { conversation } = scene
      print((width) => conversation?.transcript.live(conversation.view(), width, dim("○"), undefined) ?? [])
      scene.conversation = undefined
      paint([])
    },
  }
}
