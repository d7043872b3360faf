/** The built command in a real pseudo-terminal, which `script` provides, with xterm.js reading the screen. */
import { execFileSync } from "node:child_process"
import { EventEmitter, once } from "node:events"
import * as fs from "node:fs"
import { join } from "node:path"
import xterm from "@xterm/headless"
import { COMMAND, type Env, isAlive, type Run, type Sandbox } from "../support/sandbox.ts"
import { death, test as base } from "../support/test.ts"

export const KEY = {
  enter: "\r",
  newLine: "\n",
  escape: "\x1b",
  tab: "\t",
  shiftTab: "\x1b[Z",
  up: "\x1b[A",
  down: "\x1b[B",
  ctrlC: "\x03",
  ctrlD: "\x04",
  ctrlG: "\x07",
  ctrlO: "\x0f",
  ctrlR: "\x12",
  ctrlV: "\x16",
}

export const READY = "Ask anything"
/** Shown once a question takes keys. */
export const ARMED = "Press a key"

export interface TerminalOptions {
  args?: Array<string>
  env?: Env
  columns?: number
  rows?: number
  /** A shell command to run first. */
  before?: string
}

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`

export class Terminal extends EventEmitter {
  readonly emulator
  /** Every byte that the command wrote. */
  output = ""
  readonly #folder: string
  readonly #run: Run

  constructor(box: Sandbox, { args = [], env, columns = 80, rows = 24, before = ":" }: TerminalOptions = {}) {
    super()
    this.#folder = fs.mkdtempSync(join(box.root, "terminal-"))
    this.emulator = new xterm.Terminal({ cols: columns, rows, scrollback: 10_000, allowProposedApi: true })
    const file = (name: string) => quoted(join(this.#folder, name))
    const command = [process.execPath, COMMAND, ...args].map(quoted).join(" ")
    const shell = [
      `cd ${quoted(box.cwd)}; stty cols ${columns} rows ${rows}; tty > ${file("tty")}; ${before}`,
      `stty -g > ${file("before")}`,
      `sh -c ${quoted(`echo $$ > ${file("pid")}; exec ${command}`)}`,
      `code=$?; stty -g > ${file("after")}; echo "[exit $code]"`,
    ].join("; ")
    const [program, ...words] =
      process.platform === "darwin"
        ? ["sh", "-c", `cat | script -q /dev/null sh -c ${quoted(shell)}`]
        : ["script", "-qfc", shell, "/dev/null"]
    this.#run = box.spawn(program, words, { TERM: "xterm-256color", SHELL: "/bin/sh", ...env })
    this.#run.stdout.on("data", (data: string) => {
      this.output += data
      this.emulator.write(data, () => this.emit("change"))
    })
  }

  #read(name: string) {
    return fs.readFileSync(join(this.#folder, name), "utf8").trim()
  }

  get pid() {
    return Number(this.#read("pid"))
  }

  /** The scrollback and the screen. */
  text() {
    const buffer = this.emulator.buffer.active
    return Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row).translateToString().trimEnd())
      .join("\n")
      .trimEnd()
  }

  /** The cell at which `text` last starts. */
  cellAt(text: string) {
    const lines = this.text().split("\n")
    const row = lines.findLastIndex((line) => line.includes(text))
    return this.emulator.buffer.active.getLine(row).getCell(lines[row].indexOf(text))
  }

  async until(check: (text: string) => boolean, what: string) {
    const signal = AbortSignal.timeout(30_000)
    while (this.emulator.modes.synchronizedOutputMode || !check(this.text())) {
      const isOver = /\[exit \d+\]/.test(this.text()) || !(await once(this, "change", { signal }).catch(() => false))
      if (isOver) throw new Error(`Waited in vain for ${what}. The terminal shows:\n${this.text()}`)
    }
    return this.text()
  }

  shows(wanted: string | RegExp) {
    return this.until(
      (text) => (typeof wanted === "string" ? text.includes(wanted) : wanted.test(text)),
      String(wanted),
    )
  }

  drops(unwanted: string) {
    return this.until((text) => !text.includes(unwanted), `${unwanted} to go`)
  }

  type(...keys: Array<string>) {
    this.#run.stdin.write(keys.join(""))
  }

  send(text: string) {
    this.type(text, KEY.enter)
  }

  paste(text: string) {
    this.type(`\x1b[200~${text}\x1b[201~`)
  }

  stty(...words: Array<string>) {
    const tty = fs.openSync(this.#read("tty"), fs.constants.O_RDWR | fs.constants.O_NOCTTY)
    const output = execFileSync("stty", words, { stdio: [tty], encoding: "utf8" })
    fs.closeSync(tty)
    return output
  }

  resize(columns: number, rows: number) {
    this.emulator.resize(columns, rows)
    this.stty("cols", String(columns), "rows", String(rows))
  }

  /** The exit code, and whether the terminal was left as it was found. */
  async ended() {
    const code = Number(/\[exit (\d+)\]/.exec(await this.shows(/\[exit \d+\]/))?.[1])
    const { bracketedPasteMode, wraparoundMode } = this.emulator.modes
    const isUndone = (set: string, reset: string) => this.output.lastIndexOf(set) <= this.output.lastIndexOf(reset)
    const restored =
      this.#read("before") === this.#read("after") &&
      !bracketedPasteMode &&
      wraparoundMode &&
      isUndone("\x1b[?25l", "\x1b[?25h") &&
      isUndone("\x1b[>4;2m", "\x1b[>4;0m")
    return { code, restored }
  }

  /** As when the window is closed. */
  async hangUp() {
    const { pid } = this
    if (isAlive(pid)) this.#run.kill("SIGKILL")
    await death(pid)
  }
}

/** `open` starts the command and, unless `waitsFor` says otherwise, waits for its prompt. */
export const test = base.extend<{ open: (options?: TerminalOptions, waitsFor?: string) => Promise<Terminal> }>({
  open: async ({ box }, use) => {
    const terminals: Array<Terminal> = []
    await use(async (options, waitsFor = READY) => {
      const terminal = new Terminal(box, options)
      terminals.push(terminal)
      await terminal.shows(waitsFor)
      return terminal
    })
    await Promise.all(terminals.map((terminal) => terminal.hangUp()))
  },
})

export const times = (text: string, part: string) => text.split(part).length - 1
