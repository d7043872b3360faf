/** A field for a folder on the gateway's machine, over a list of recent projects or of what completes the field. */
import type { VNode } from "preact"
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks"
import type { FolderCompletions } from "../../../acp/v1/wire.ts"
import { messageOf } from "../../../domain/text.ts"
import { useCell } from "../cell.ts"
import type { Gateway } from "../connection/gateway.ts"
import { baseName } from "./base-name.ts"
import { Icon, type IconName } from "./icon.tsx"
import { hasKeyboard } from "./keyboard.ts"

interface Choice {
  /** What it puts in the field. */
  readonly path: string
  readonly icon: IconName
  readonly name: string
  readonly detail?: string
}

interface Choices {
  readonly choices: ReadonlyArray<Choice>
  readonly note?: string
}

const withSlash = (path: string): string => (path.endsWith("/") ? path : `${path}/`)

/** The absolute path that the field's text means. Only the gateway knows what `~` stands for. */
export const pickedFolder = async (gateway: Gateway, path: string): Promise<string> =>
  (await gateway.rpc().call("_tandem/folders", { path: withSlash(path.trim()) })).folder

const recentOf = (folders: ReadonlyArray<string>): Choices => ({
  choices: folders.map((path) => ({
    path,
    icon: "folder",
    name: baseName(path),
    detail: path,
  })),
})

const completionsOf = ({ folder, exists, names, more }: FolderCompletions): Choices => {
  const up: Choice = { path: folder.replace(/[^/]+$/, ""), icon: "up", name: "Parent folder" }
  const inside = names.map((name): Choice => ({ path: `${withSlash(folder)}${name}/`, icon: "folder", name }))
  const choices = folder === "/" ? inside : [up, ...inside]
  if (!exists) return { choices, note: "There is no such folder." }
  if (more) return { choices, note: "There are more. Type the start of a name." }
  return { choices, note: names.length === 0 ? "No folders to show." : undefined }
}

/** The last answer stays until the next comes, and one that comes too late is dropped. */
const useSubfolders = (gateway: Gateway, path: string | undefined): Choices => {
  const { status } = useCell(gateway.listing)
  const [completions, setCompletions] = useState<Choices>({ choices: [], note: "Looking…" })
  useEffect(() => {
    let isWanted = true
    if (path !== undefined) {
      void gateway
        .rpc()
        .call("_tandem/folders", { path })
        .then(completionsOf, (error): Choices => ({ choices: [], note: messageOf(error) }))
        .then((found) => isWanted && setCompletions(found))
    }
    return () => (isWanted = false)
  }, [path, status])
  return completions
}

interface Props {
  readonly gateway: Gateway
  readonly path: string
  readonly onChange: (path: string) => void
}

export const FolderPicker = ({ gateway, path, onChange }: Props): VNode => {
  const { sessions = [] } = useCell(gateway.listing)
  // As they were when it opened, so that no row moves under a finger.
  const [recent] = useState(() => [...new Set(sessions.map(({ cwd }) => cwd))])
  const [isBrowsing, setBrowsing] = useState(recent.length === 0)
  const [activePath, setActivePath] = useState<string>()
  const field = useRef<HTMLInputElement>(null)
  const list = useRef<HTMLUListElement>(null)
  const completions = useSubfolders(gateway, isBrowsing ? path.trim() || "~/" : undefined)
  const { choices, note } = isBrowsing ? completions : recentOf(recent)
  const active = choices.findIndex((choice) => choice.path === activePath)

  useLayoutEffect(() => list.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active])
  useLayoutEffect(() => list.current?.parentElement?.scrollTo(0, 0), [completions, isBrowsing])
  // The end of a long path says the most. This runs a frame late, so it leaves alone a selection that was made by then.
  useEffect(() => {
    const input = field.current
    if (input?.selectionEnd === 0 && !isBrowsing) input.setSelectionRange(path.length, path.length)
    if (input?.selectionEnd === path.length) input.scrollLeft = input.scrollWidth
  }, [path])

  const change = (next: string): void => {
    setActivePath(undefined)
    onChange(next)
  }
  const type = (next: string): void => {
    setBrowsing(true)
    change(next)
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    const chosen = event.key === "Enter" ? choices[active] : undefined
    if (event.isComposing || (step === undefined && chosen === undefined)) return
    event.preventDefault()
    if (chosen) change(chosen.path)
    else if (step) setActivePath(choices[Math.min(active + step, choices.length - 1)]?.path)
  }

  return (
    <div class="folder-picker">
      <label>
        Folder on the gateway's machine
        <input
          ref={field}
          required
          role="combobox"
          aria-expanded
          aria-autocomplete="list"
          aria-controls="folders"
          aria-activedescendant={active < 0 ? undefined : `folder-${active}`}
          placeholder="~/project"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={path}
          onInput={(event) => type(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </label>
      {recent.length > 0 && (
        <div class="segments">
          <button
            type="button"
            aria-pressed={!isBrowsing}
            autofocus={!hasKeyboard()}
            onClick={() => setBrowsing(false)}
          >
            Recent
          </button>
          <button type="button" aria-pressed={isBrowsing} onClick={() => type(withSlash(path.trim() || "~"))}>
            Browse
          </button>
        </div>
      )}
      <div class="folders" tabIndex={-1}>
        <ul id="folders" ref={list} role="listbox" aria-label={isBrowsing ? "Completions" : "Recent projects"}>
          {choices.map((choice, index) => (
            <li
              key={choice.path}
              id={`folder-${index}`}
              role="option"
              aria-selected={active < 0 ? !isBrowsing && choice.path === path : index === active}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => change(choice.path)}
            >
              <Icon name={choice.icon} />
              <span class="title">{choice.name}</span>
              {choice.detail && (
                <span class="path">
                  <bdi>{choice.detail}</bdi>
                </span>
              )}
            </li>
          ))}
        </ul>
        <p role="status">{note}</p>
      </div>
    </div>
  )
}
