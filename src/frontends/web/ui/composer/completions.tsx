/** What could finish the word that is being typed: a command after `/`, or a file of the project after `@`. */
import type { VNode } from "preact"
import { useEffect, useLayoutEffect, useState } from "preact/hooks"
import { openMention } from "../../../../domain/files/typed-paths.ts"
import { completedMention } from "../../../view/sending.ts"
import type { OpenSession } from "../../open-session.ts"
import { Icon } from "../icon.tsx"

/** Files are looked for once typing has paused for this long. */
const PAUSE_MS = 60

export interface Completion {
  /** It takes the place of `typed`, which ends at the caret. */
  readonly text: string
  readonly typed: string
  /** Enter takes it, since it fits what is typed now and would add to it. */
  readonly isWanted: boolean
  readonly row: VNode
}

const fileRow = (path: string): VNode => {
  const cut = path.lastIndexOf("/", path.length - 2) + 1
  return (
    <div class="file-row">
      <Icon name={path.endsWith("/") ? "folder" : "file"} />
      <code>{path.slice(cut)}</code> <span>{path.slice(0, cut)}</span>
    </div>
  )
}

const useFiles = (session: OpenSession, beforeCaret: string): ReadonlyArray<Completion> => {
  const { typed = "", query } = openMention(beforeCaret) ?? {}
  const [found, setFound] = useState<{ readonly query: string; readonly paths: ReadonlyArray<string> }>()
  useEffect(() => {
    if (query === undefined) return setFound(undefined)
    let isCurrent = true
    const find = async (): Promise<void> => {
      const paths = await session.findFiles(query)
      if (isCurrent) setFound({ query, paths })
    }
    const timer = setTimeout(() => void find(), PAUSE_MS)
    return () => {
      isCurrent = false
      clearTimeout(timer)
    }
  }, [query])
  if (query === undefined || !found) return []
  return found.paths.map((path) => ({
    typed,
    text: completedMention(path),
    isWanted: found.query === query && !found.paths.includes(query),
    row: fileRow(path),
  }))
}

export const useCompletions = (session: OpenSession, text: string, caret: number): ReadonlyArray<Completion> => {
  const files = useFiles(session, text.slice(0, caret))
  const commands = session.state.get().view.commands.filter(({ name }) => text && `/${name}`.startsWith(text))
  if (commands.length === 0) return files
  return commands.map(({ name, input, description }) => ({
    typed: text,
    text: `/${name} `,
    isWanted: text !== `/${name}`,
    row: (
      <>
        <code>
          /{name} <i>{input?.hint}</i>
        </code>
        <span>{description}</span>
      </>
    ),
  }))
}

interface Props {
  readonly completions: ReadonlyArray<Completion>
  readonly marked: number
  readonly onPick: (completion: Completion) => void
}

export const Completions = ({ completions, marked, onPick }: Props): VNode => {
  useLayoutEffect(() => document.getElementById(`completion-${marked}`)?.scrollIntoView({ block: "nearest" }), [marked])
  const label = completions[0]?.typed.startsWith("@") ? "Files" : "Commands"
  return (
    <ul class="completions" id="completions" role="listbox" aria-label={label}>
      {completions.map((completion, index) => (
        <li
          id={`completion-${index}`}
          role="option"
          aria-selected={index === marked}
          onClick={() => onPick(completion)}
        >
          {completion.row}
        </li>
      ))}
    </ul>
  )
}
