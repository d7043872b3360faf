/** Where a prompt is typed, with the session's options beneath it. */
import type { VNode } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { AvailableCommand, ConfigOption } from "../../../acp/v1/wire.ts"
import type { OpenSession, SessionState } from "../open-session.ts"
import { hasKeyboard, useDraft } from "./draft.ts"
import { Icon, IconButton } from "./icon.tsx"

const toOption = ({ value, name }: ConfigOption["options"][number]): VNode => <option value={value}>{name}</option>

/** The browser's own menu, laid unseen over a label that is only as wide as the current choice. */
const Picker = ({ option, session }: { readonly option: ConfigOption; readonly session: OpenSession }): VNode => {
  const { id, name, currentValue, options } = option
  const current = options.find(({ value }) => value === currentValue)
  const providers = id === "model" ? [...new Set(options.map(({ description }) => description))] : []
  return (
    <span class={`picker ${id}`} data-value={currentValue} title={current?.description ?? name}>
      <span aria-hidden>{id === "effort" && currentValue === "default" ? name : current?.name}</span>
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

interface Props {
  readonly session: OpenSession
  readonly state: SessionState
  readonly onSent: () => void
}

export const Composer = ({ session, state: { id, status, view }, onSent }: Props): VNode => {
  const field = useRef<HTMLTextAreaElement>(null)
  const [text, setText] = useDraft(id ?? "")
  /** The marked completion, or undefined once they are dismissed. */
  const [marked, mark] = useState<number | undefined>(0)
  const matches = marked === undefined || !text ? [] : view.commands.filter(({ name }) => `/${name}`.startsWith(text))
  const [isLive, isBlank] = [status === "live", text.trim() === ""]

  useLayoutEffect(() => {
    field.current?.style.setProperty("height", "auto")
    field.current?.style.setProperty("height", `${field.current.scrollHeight}px`)
  }, [text])
  useLayoutEffect(() => {
    document.querySelector("[role=option][aria-selected=true]")?.scrollIntoView({ block: "nearest" })
  }, [marked])

  const type = (next: string): void => {
    setText(next)
    mark(0)
  }
  const complete = ({ name }: AvailableCommand): void => {
    type(`/${name} `)
    field.current?.focus()
  }
  const send = (): void => {
    if (!isLive || isBlank) return
    session.send(text.trim())
    type("")
    onSent()
  }
  const actionOf = ({ key, shiftKey, ctrlKey, metaKey }: KeyboardEvent): (() => void) | undefined => {
    const match = matches[marked ?? 0]
    const move = (by: number) => () => mark(((marked ?? 0) + by + matches.length) % matches.length)
    if (shiftKey) return undefined
    if (match && key === "ArrowDown") return move(1)
    if (match && key === "ArrowUp") return move(-1)
    if (match && key === "Escape") return () => mark(undefined)
    if (match && (key === "Tab" || (key === "Enter" && text !== `/${match.name}`))) return () => complete(match)
    if (key === "Enter" && (ctrlKey || metaKey || hasKeyboard())) return send
    return key === "Escape" && view.running ? session.stop : undefined
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const action = event.isComposing ? undefined : actionOf(event)
    if (action) event.preventDefault()
    action?.()
  }

  return (
    <div class="composer">
      {matches.length > 0 && (
        <ul class="completions" id="completions" role="listbox" aria-label="Commands">
          {matches.map((command, index) => (
            <li
              id={`command-${index}`}
              role="option"
              aria-selected={index === marked}
              onClick={() => complete(command)}
            >
              <code>
                /{command.name} <i>{command.input?.hint}</i>
              </code>
              <span>{command.description}</span>
            </li>
          ))}
        </ul>
      )}
      <textarea
        ref={field}
        rows={1}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={matches.length > 0 ? "completions" : undefined}
        aria-activedescendant={matches.length > 0 ? `command-${marked}` : undefined}
        placeholder={view.running ? "Steer this turn…" : "Message Tandem…"}
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="controls">
        <div class="pickers">
          {view.options.map((option) => (
            <Picker option={option} session={session} />
          ))}
        </div>
        {view.running && <IconButton class="stop" icon="stop" label="Stop" disabled={!isLive} onClick={session.stop} />}
        {!(view.running && isBlank) && (
          <IconButton class="send" icon="up" label="Send" disabled={!isLive || isBlank} onClick={send} />
        )}
      </div>
    </div>
  )
}
