/** Where a prompt is typed, with the session's options beneath it. */
import type { VNode } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { ConfigOption } from "../../../../acp/v1/wire.ts"
import { namesCommand } from "../../../view/sending.ts"
import type { View } from "../../../view/view.ts"
import type { OpenSession, SessionState } from "../../open-session.ts"
import { Icon, IconButton } from "../icon.tsx"
import { hasKeyboard } from "../keyboard.ts"
import { type Completion, Completions, useCompletions } from "./completions.tsx"
import { useMessageDraft } from "./draft.ts"
import { AddPhotos, Previews, useTray } from "./photo-tray.tsx"

const toOption = ({ value, name }: ConfigOption["options"][number]): VNode => <option value={value}>{name}</option>

const SHORT_NAMES = new Map([
  ["effort default", "Effort"],
  ["mode bypassPermissions", "Bypass"],
])

/** The browser's own menu, laid unseen over a label that is only as wide as the current choice. */
const Picker = ({ option, session }: { readonly option: ConfigOption; readonly session: OpenSession }): VNode => {
  const { id, name, currentValue, options } = option
  const current = options.find(({ value }) => value === currentValue)
  const providers = id === "model" ? [...new Set(options.map(({ description }) => description))] : []
  return (
    <span class={`picker ${id}`} data-value={currentValue} title={current?.description ?? name}>
      <span aria-hidden>{SHORT_NAMES.get(`${id} ${currentValue}`) ?? current?.name}</span>
      <Icon name="chevron" />
      <select aria-label={name} value={currentValue} onChange={(e) => session.configure(id, e.currentTarget.value)}>
        {providers.length > 1
          ? providers.map((provider) => (
              <optgroup label={provider ?? "Other"}>
                {options.filter(({ description }) => description === provider).map(toOption)}
              </optgroup>
            ))
          : options.map(toOption)}
      </select>
    </span>
  )
}

/** Without the blank lines around it. The first line keeps its indent, which pasted code needs. */
const tidied = (view: View, text: string): string =>
  namesCommand(view.commands, text.trim()) ? text.trim() : text.replace(/^\s*\n/, "").trimEnd()

interface Props {
  readonly session: OpenSession
  readonly state: SessionState
  readonly onSent: () => void
}

export const Composer = ({ session, state, onSent }: Props): VNode => {
  const { status, view } = state
  const field = useRef<HTMLTextAreaElement>(null)
  const [text, setText] = useMessageDraft(state)
  const tray = useTray(state)
  const [caret, setCaret] = useState(0)
  /** The marked completion, or undefined once they are dismissed. */
  const [chosen, mark] = useState<number | undefined>(0)
  const completions = useCompletions(session, text, caret)
  const marked = Math.min(chosen ?? 0, completions.length - 1)
  const match = chosen === undefined ? undefined : completions[marked]
  const canSend = status === "live" && tray.reading === 0 && (text.trim() !== "" || tray.photos.length > 0)

  useLayoutEffect(() => {
    field.current?.style.setProperty("height", "auto")
    field.current?.style.setProperty("height", `${field.current.scrollHeight}px`)
  }, [text, view.running])

  const readField = ({ value, selectionEnd }: HTMLTextAreaElement): void => {
    setText(value)
    setCaret(selectionEnd)
    mark(0)
  }
  const complete = (completion: Completion): void => {
    if (!field.current) return
    const end = Math.max(caret, completion.typed.length)
    field.current.setRangeText(completion.text, end - completion.typed.length, end, "end")
    field.current.focus()
    readField(field.current)
  }
  const send = (): void => {
    if (!canSend) return
    session.send(tidied(view, text), tray.photos)
    setText("")
    tray.replace([])
    onSent()
  }
  const actionOf = ({ key, shiftKey, ctrlKey, metaKey }: KeyboardEvent): (() => void) | undefined => {
    const move = (by: number) => () => mark((marked + by + completions.length) % completions.length)
    if (shiftKey) return undefined
    if (match && key === "ArrowDown") return move(1)
    if (match && key === "ArrowUp") return move(-1)
    if (match && key === "Escape") return () => mark(undefined)
    if (match && (key === "Tab" || (key === "Enter" && (match.isWanted || marked > 0)))) return () => complete(match)
    if (key === "Enter" && (ctrlKey || metaKey || hasKeyboard())) return send
    return key === "Escape" && view.running ? session.stop : undefined
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const action = event.isComposing ? undefined : actionOf(event)
    if (action) event.preventDefault()
    action?.()
  }
  const followCaret = (): void => setCaret(field.current?.selectionEnd ?? 0)

  return (
    <div class="composer">
      {match && <Completions completions={completions} marked={marked} onPick={complete} />}
      <Previews tray={tray} onRemoved={() => hasKeyboard() && field.current?.focus()} />
      <div class="entry">
        <textarea
          ref={field}
          rows={1}
          aria-label="Message"
          aria-autocomplete="list"
          aria-controls={match && "completions"}
          aria-activedescendant={match && `completion-${marked}`}
          placeholder={view.running ? "Steer this turn…" : "Message Tandem…"}
          value={text}
          onInput={(event) => readField(event.currentTarget)}
          onKeyDown={onKeyDown}
          onKeyUp={followCaret}
          onClick={followCaret}
        />
        {/* Send keeps its place, so that a second tap on it cannot land on Stop. */}
        {view.running && <IconButton class="stop" icon="stop" label="Stop" onClick={session.stop} />}
        <IconButton class="send" icon="up" label="Send" disabled={!canSend} onClick={send} />
      </div>
      <div class="controls">
        <AddPhotos tray={tray} />
        <div class="pickers">
          {view.options.map((option) => (
            <Picker option={option} session={session} />
          ))}
        </div>
      </div>
    </div>
  )
}
