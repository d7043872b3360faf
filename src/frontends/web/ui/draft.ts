import { useState } from "preact/hooks"
import { recall, remember } from "../tab-memory.ts"

/** Typed text that outlasts a reload, a lost connection and a visit to another session. */
export const useDraft = (name: string): readonly [string, (text: string) => void] => {
  const key = `draft ${name}`
  const [text, setText] = useState(() => recall(key))
  const change = (next: string): void => {
    remember(key, next)
    setText(next)
  }
  return [text, change]
}

/** On a touch screen, focusing a field raises a keyboard over half the page, and Enter means a new line. */
export const hasKeyboard = (): boolean => !matchMedia("(pointer: coarse)").matches
