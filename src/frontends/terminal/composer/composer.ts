/** Where the user writes: the library's editor, with history, paste and completion. */
import { CURSOR_MARKER, Editor, matchesKey, type Terminal, TUI } from "@mariozechner/pi-tui"
import { inert } from "../../../domain/text.ts"
import { namesCommand } from "../../view/sending.ts"
import { hang } from "../drawing/layout.ts"
import { accent, dim, inverse, type Lines, yellow } from "../drawing/style.ts"
import { type Completable, makeCompletions } from "./completions.ts"
import { type Draft, draftOf, forEditor, forEditorHistory, pasteForEditor, withSigns } from "./draft.ts"

/** The editor wants a `TUI`, but only to learn the height and to ask for a frame. */
class EditorHost extends TUI {
  readonly #request: () => void
  constructor(terminal: Terminal, request: () => void) {
    super(terminal)
    this.#request = request
  }
  override requestRender(): void {
    this.#request()
  }
}

const PASTE_START = "\x1b[200~"
const PASTE_END = "\x1b[201~"
const COMPLETIONS_SHOWN = 7
/** The columns beside an entry in the list. */
const LIST_MARGINS = 8
/** Marks the editor's own borders among its lines. */
const BORDER = "\0"

/** A terminal sends a paste's line ends as returns, and tmux may send them as Ctrl-J or Ctrl-M, and a tab as Ctrl-I. */
const pastedIn = (key: string): string | undefined =>
  key.startsWith(PASTE_START)
    ? key
        .slice(PASTE_START.length, -PASTE_END.length)
        .replaceAll("\x1b[105;5u", "\t")
        .replaceAll("\x1b[106;5u", "\n")
        .replaceAll("\x1b[109;5u", "\r")
        .replace(/\r\n?/g, "\n")
    : undefined

export interface Composer {
  readonly isEmpty: () => boolean
  readonly isShell: () => boolean
  /** A shell command, or one of the slash commands. */
  readonly isCommand: (draft: Draft) => boolean
  readonly holdsCommand: () => boolean
  readonly isCompleting: () => boolean
  /** Gives the draft, if this key sent it. */
  readonly press: (key: string) => Draft | undefined
  readonly draft: () => Draft
  /** Puts it where ↑ finds it. */
  readonly remember: (draft: Draft) => void
  /** All that it has been given to remember, the latest first. */
  readonly remembered: () => ReadonlyArray<Draft>
  /** Puts back what could not be sent, before anything typed since. */
  readonly restore: (draft: Draft) => void
  readonly replace: (draft: Draft) => void
  readonly insert: (text: string) => void
  readonly clear: () => void
  readonly complete: (source: Completable) => void
  readonly draw: (width: number, placeholder: string, hasFocus: boolean) => Lines
}

export const makeComposer = (terminal: Terminal, onChange: () => void): Composer => {
  const selectList = { selectedPrefix: accent, selectedText: accent, description: dim, scrollInfo: dim, noMatch: dim }
  const editor = new Editor(
    new EditorHost(terminal, onChange),
    { borderColor: (text) => BORDER + text, selectList },
    { autocompleteMaxVisible: COMPLETIONS_SHOWN },
  )
  let source: Completable = { commands: () => [], folder: ".", findFiles: () => Promise.resolve([]) }
  const completions = makeCompletions(
    () => source,
    () => Math.max(10, terminal.columns - LIST_MARGINS),
  )
  const remembered: Array<Draft> = []
  /** Space around typed text is dropped, as completion leaves some. Around a paste it is part of the text. */
  let isVerbatim = false
  editor.setAutocompleteProvider(completions)
  editor.focused = true

  const isEmpty = (): boolean => editor.getText() === ""
  const isShell = (): boolean => editor.getText().startsWith("!")
  const isCommand = (one: Draft): boolean => one.isShell || namesCommand(source.commands(), one.text)
  const draft = (): Draft => draftOf(editor.getExpandedText())
  const remember = (one: Draft): void => {
    if (one.text.trim() === "") return
    remembered.push(one)
    editor.addToHistory(forEditorHistory(one))
  }
  const replace = (one: Draft): void => {
    editor.setText(forEditor(one))
    isVerbatim = one.text !== ""
  }
  const insert = (text: string): void => {
    const { line, col } = editor.getCursor()
    const before = [...editor.getLines().slice(0, line), editor.getLines()[line]?.slice(0, col)].join("\n")
    editor.handleInput(PASTE_START + pasteForEditor(text, before) + PASTE_END)
    isVerbatim = true
  }

  const submit = (key: string): Draft | undefined => {
    const whole = editor.getExpandedText()
    let trimmed: string | undefined
    editor.onSubmit = (text) => (trimmed = text)
    editor.handleInput(key)
    if (trimmed === undefined) return undefined
    // They differ by more than space where this key also took a command from the list.
    const kept = isVerbatim && whole.trim() === trimmed ? whole : trimmed
    const sent = { ...draftOf(kept), isShell: whole.startsWith("!") }
    isVerbatim = false
    remember(sent)
    return sent.text.trim() === "" ? undefined : sent
  }

  const press = (key: string): Draft | undefined => {
    const pasted = pastedIn(key)
    const isEnter = matchesKey(key, "enter")
    const { line, col } = editor.getCursor()
    // The agent's answer can lag behind the keys, and a list for earlier text must not be picked from.
    if (
      (isEnter || matchesKey(key, "tab")) &&
      editor.isShowingAutocomplete() &&
      completions.isStale(editor.getLines(), line, col)
    )
      editor.handleInput("\x1b")
    if (isEnter) return submit(key)
    if (pasted !== undefined) insert(pasted)
    else if (key.charCodeAt(0) < 128 || key === inert(key)) editor.handleInput(key)
    return undefined
  }

  const draw = (width: number, placeholder: string, hasFocus: boolean): Lines => {
    const [top = "", ...rest] = editor.render(Math.max(4, width - 2)).map((line) => line.trimEnd())
    const end = rest.findIndex((line) => line.startsWith(BORDER))
    const typed = rest.slice(0, end).map((line) => withSigns(hasFocus ? line : line.replace("\x1b[7m", "")))
    const prompting = hasFocus
      ? CURSOR_MARKER + inverse(placeholder.charAt(0)) + dim(placeholder.slice(1))
      : dim(placeholder)
    const mark = isShell() ? yellow : accent
    const hidden = (border = ""): Lines => /[↑↓] \d+ more/.exec(border)?.map((note) => `  ${dim(note)}`) ?? []
    return [
      ...hidden(top),
      ...hang(`${(hasFocus ? mark : dim)("›")} `, isEmpty() ? [prompting] : typed),
      ...hidden(rest[end]),
      ...rest.slice(end + 1).map((line) => line.replace("→", "▸")),
    ]
  }

  return {
    isEmpty,
    isShell,
    holdsCommand: () => isCommand(draftOf(editor.getText())),
    isCompleting: () => editor.isShowingAutocomplete(),
    press,
    draft,
    remember,
    remembered: () => remembered.toReversed(),
    // What was typed since must not become part of a command.
    restore: (one) => replace(isEmpty() ? one : { text: `${one.text}\n${draft().text}`, isShell: false }),
    replace,
    insert,
    clear: () => {
      remember(draft())
      replace({ text: "", isShell: false })
    },
    complete: (next) => void (source = next),
    isCommand,
    draw,
  }
}
