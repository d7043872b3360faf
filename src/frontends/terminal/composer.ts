/** Where the user writes: the library's editor, with history, paste and completion. */
import {
  type AutocompleteProvider,
  CombinedAutocompleteProvider,
  CURSOR_MARKER,
  Editor,
  type SlashCommand,
  type Terminal,
  TUI,
} from "@mariozechner/pi-tui"
import { inert } from "../../domain/text.ts"
import { hang } from "./layout.ts"
import { accent, dim, inverse, type Lines } from "./style.ts"

/** The editor wants a `TUI`, but only to learn the height and to ask for a frame. */
class Frames extends TUI {
  readonly #request: () => void
  constructor(terminal: Terminal, request: () => void) {
    super(terminal)
    this.#request = request
  }
  override requestRender(): void {
    this.#request()
  }
}

/** Giving the editor another provider would close a list that is open, so this one asks `current` each time. */
const completions = (current: () => AutocompleteProvider): AutocompleteProvider => ({
  getSuggestions: async (...query) => {
    const found = await current().getSuggestions(...query)
    // The names of files come from outside.
    const items = found?.items.filter(({ value }) => value === inert(value) && !/[\n\t]/.test(value)) ?? []
    return found && items.length > 0 ? { ...found, items } : null
  },
  applyCompletion: (...choice) => current().applyCompletion(...choice),
})

const PASTE_START = "\x1b[200~"
const PASTE_END = "\x1b[201~"
const COMPLETIONS_SHOWN = 7
/** Marks the editor's own borders among its lines. */
const BORDER = "\0"

const pastedIn = (key: string): string | undefined =>
  key.startsWith(PASTE_START)
    ? inert(key.slice(PASTE_START.length, -PASTE_END.length).replace(/\r\n?/g, "\n"))
    : undefined

export interface Composer {
  readonly isEmpty: () => boolean
  readonly isCompleting: () => boolean
  /** Gives the text, if this key sent it. */
  readonly press: (key: string) => string | undefined
  readonly remember: (text: string) => void
  /** Puts back text that could not be sent, before anything typed since. */
  readonly restore: (text: string) => void
  readonly clear: () => void
  readonly complete: (commands: ReadonlyArray<SlashCommand>, folder: string) => void
  readonly draw: (width: number, placeholder: string, hasFocus: boolean) => Lines
}

export const makeComposer = (terminal: Terminal, onChange: () => void): Composer => {
  const selectList = { selectedPrefix: accent, selectedText: accent, description: dim, scrollInfo: dim, noMatch: dim }
  const editor = new Editor(
    new Frames(terminal, onChange),
    { borderColor: (text) => BORDER + text, selectList },
    { autocompleteMaxVisible: COMPLETIONS_SHOWN },
  )
  let provider = new CombinedAutocompleteProvider([], ".")
  editor.setAutocompleteProvider(completions(() => provider))
  editor.focused = true
  const isEmpty = (): boolean => editor.getText() === ""
  const remember = (text: string): void => editor.addToHistory(inert(text))

  const press = (key: string): string | undefined => {
    let sent: string | undefined
    editor.onSubmit = (text) => (sent = text)
    const pasted = pastedIn(key)
    if (pasted !== undefined) editor.handleInput(PASTE_START + pasted + PASTE_END)
    else if (key.charCodeAt(0) < 128 || key === inert(key)) editor.handleInput(key)
    if (sent) remember(sent)
    return sent || undefined
  }

  const draw = (width: number, placeholder: string, hasFocus: boolean): Lines => {
    const [top = "", ...rest] = editor.render(Math.max(4, width - 2)).map((line) => line.trimEnd())
    const end = rest.findIndex((line) => line.startsWith(BORDER))
    const typed = rest.slice(0, end).map((line) => (hasFocus ? line : line.replace("\x1b[7m", "")))
    const prompting = hasFocus
      ? CURSOR_MARKER + inverse(placeholder.charAt(0)) + dim(placeholder.slice(1))
      : dim(placeholder)
    const hidden = (border = ""): Lines => /[↑↓] \d+ more/.exec(border)?.map((note) => `  ${dim(note)}`) ?? []
    return [
      ...hidden(top),
      ...hang(`${(hasFocus ? accent : dim)("›")} `, isEmpty() ? [prompting] : typed),
      ...hidden(rest[end]),
      ...rest.slice(end + 1).map((line) => line.replace("→", "▸")),
    ]
  }

  return {
    isEmpty,
    isCompleting: () => editor.isShowingAutocomplete(),
    press,
    remember,
    restore: (text) => editor.setText(`${text}\n${editor.getExpandedText()}`.trimEnd()),
    clear: () => {
      remember(editor.getExpandedText())
      editor.setText("")
    },
    complete: (commands, folder) => void (provider = new CombinedAutocompleteProvider([...commands], folder)),
    draw,
  }
}
