/**
 * A draft, and how it is held in the library's editor. That turns tabs into spaces, drops control characters, trims, and
 * expands whatever looks like its own paste marker. So each character at risk is held as a private-use stand-in, one
 * column wide, and all of it comes back out.
 */
import { dim } from "../drawing/style.ts"

export interface Draft {
  readonly text: string
  /** It is a command to run, whose text starts with a `!` that the user typed. */
  readonly isShell: boolean
}

const FIRST_STAND_IN = 0x10d000
const STAND_INS = /[\u{10d000}-\u{10f069}]/gu
const AT_RISK = /(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]|\[(?=paste #)/gu
const CONTROL_PICTURES = 0x2400

const standInFor = (character: string): string => String.fromCodePoint(FIRST_STAND_IN + character.charCodeAt(0))
const originalOf = (standIn: string): string => String.fromCharCode((standIn.codePointAt(0) ?? 0) - FIRST_STAND_IN)

const withStandIns = (text: string): string => text.replace(AT_RISK, standInFor)

/** `before` is the text up to the cursor. A pasted `!` starts no command, and a pasted path gets no space put before it. */
export const pasteForEditor = (text: string, before: string): string => {
  const safe = withStandIns(text)
  if (before === "") return safe.replace(/^!/, standInFor)
  return /\w$/.test(before) ? safe.replace(/^[/~.]/, standInFor) : safe
}

export const forEditor = ({ text, isShell }: Draft): string => (isShell ? withStandIns(text) : pasteForEditor(text, ""))

/** The editor trims what it keeps for ↑. */
export const forEditorHistory = (draft: Draft): string => forEditor(draft).replace(/^[ \n]|[ \n]$/g, standInFor)

export const draftOf = (editorText: string): Draft => ({
  text: editorText.replace(STAND_INS, originalOf),
  isShell: editorText.startsWith("!"),
})

/** A line of the editor's, with a sign in place of each stand-in. */
export const withSigns = (line: string): string =>
  line.replace(STAND_INS, (standIn) => {
    const character = originalOf(standIn)
    if (character === "\t") return dim("⇥")
    if (character < " ") return dim(String.fromCharCode(CONTROL_PICTURES + character.charCodeAt(0)))
    return character <= "~" ? character : dim("�")
  })
