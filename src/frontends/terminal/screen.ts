/**
 * The terminal, owned by a scope. Final lines are printed once; only the live lines below them are ever redrawn.
 * pi-tui's own renderer is not used, since it erases the user's scrollback at every resize.
 */
import { CURSOR_MARKER, isKeyRelease, ProcessTerminal, type Terminal, visibleWidth } from "@mariozechner/pi-tui"
import { Effect, Queue, type Scope } from "effect"
import { fit } from "./drawing/layout.ts"
import type { Lines } from "./drawing/style.ts"

const RESET = "\x1b[0m"
const ERASE_LINE = "\x1b[2K"
const ERASE_BELOW = "\x1b[J"
const atomically = (output: string): string => `\x1b[?2026h${output}\x1b[?2026l`
/** A line that the terminal measures wider than we do must not take a second row. */
const unwrapped = (output: string): string => `\x1b[?7l${output}\x1b[?7h`
const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : "")

/** Every line passes through this, so that no control sequence but a style reaches the terminal. */
const stylesOnly = (line: string): string =>
  // oxlint-disable-next-line no-control-regex
  line.replace(/(\x1b\[[\d;]*m)|\p{Cc}/gu, "$1")

/** How long keys that are already on their way are swallowed, so that they do not reach the shell. */
const DRAIN_MS = 200
const DRAIN_IDLE_MS = 30

export interface Screen {
  readonly terminal: Terminal
  /** Each key, or a whole paste. */
  readonly keys: Queue.Dequeue<string>
  /** The last column stays empty, because terminals disagree on what writing there does. */
  readonly width: () => number
  readonly height: () => number
  /** Of `live`, the last lines that fit are shown. */
  readonly paint: (final: Lines, live: Lines) => void
  readonly ring: () => void
  /** False while it is lent, when nothing can be painted. */
  readonly isOurs: () => boolean
  /** Lends the terminal, in its normal state, to something else. */
  readonly lend: <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
}

export const openScreen = Effect.fnUntraced(function* (
  onStale: () => void,
): Effect.fn.Return<Screen, never, Scope.Scope> {
  const terminal = new ProcessTerminal()
  const keys = yield* Queue.unbounded<string>()
  let isOurs = false
  let shown = { lines: Array<string>(), cursorRow: 0, columns: terminal.columns }
  const width = (): number => Math.max(1, terminal.columns - 1)
  const height = (): number => Math.max(1, terminal.rows - 1)

  /** A terminal that was made narrower has rewrapped the live lines. */
  const rowsAboveCursor = (): number =>
    shown.lines
      .slice(0, shown.cursorRow)
      .reduce((rows, line) => rows + Math.max(1, Math.ceil(visibleWidth(line) / terminal.columns)), 0)

  const paint = (final: Lines, live: Lines): void => {
    if (!isOurs) return
    const marked = live.length > 0 ? live.slice(-height()) : [""]
    const lines = marked.map((line) => fit(stylesOnly(line.replace(CURSOR_MARKER, "")), width()))
    const markedRow = marked.findIndex((line) => line.includes(CURSOR_MARKER))
    const cursorRow = markedRow < 0 ? lines.length - 1 : markedRow
    const cursorColumn = visibleWidth(marked[markedRow]?.split(CURSOR_MARKER)[0] ?? "")
    const isInPlace = final.length === 0 && shown.columns === terminal.columns
    const rows = lines.map((line, row) => (isInPlace && line === shown.lines[row] ? "" : ERASE_LINE + line + RESET))
    if (rows.every((row) => row === "") && lines.length === shown.lines.length) return
    const last = `${ERASE_LINE}${lines.at(-1)}${RESET}${ERASE_BELOW}`
    terminal.write(
      atomically(
        `\r${up(rowsAboveCursor())}` +
          final.map((line) => `${ERASE_LINE}${stylesOnly(line)}${RESET}\r\n`).join("") +
          unwrapped(rows.with(-1, last).join("\r\n")) +
          // The hidden cursor is where an input method shows what is being composed.
          `${up(lines.length - 1 - cursorRow)}\x1b[${cursorColumn + 1}G`,
      ),
    )
    shown = { lines, cursorRow, columns: terminal.columns }
  }

  const take = (): void => {
    terminal.start((key) => isKeyRelease(key) || Queue.offerUnsafe(keys, key), onStale)
    terminal.hideCursor()
    isOurs = true
    onStale()
  }
  const giveBack = (): void => {
    if (!isOurs) return
    paint([], [])
    isOurs = false
    shown.lines = []
    terminal.showCursor()
    terminal.stop()
  }
  // A terminal that has hung up refuses to be restored.
  const release = Effect.andThen(
    Effect.promise(() => terminal.drainInput(DRAIN_MS, DRAIN_IDLE_MS)),
    Effect.ignore(Effect.try(giveBack)),
  )

  yield* Effect.acquireRelease(
    Effect.sync(() => {
      process.on("exit", giveBack)
      take()
    }),
    () =>
      Effect.andThen(
        release,
        Effect.sync(() => process.off("exit", giveBack)),
      ),
  )
  return {
    terminal,
    keys,
    width,
    height,
    paint,
    ring: () => terminal.write("\x07"),
    isOurs: () => isOurs,
    lend: (effect) =>
      Effect.acquireUseRelease(
        release,
        () => effect,
        // Whatever had the terminal may still be letting go of it in this tick.
        () => Effect.andThen(Effect.yieldNow, Effect.sync(take)),
      ),
  }
})
