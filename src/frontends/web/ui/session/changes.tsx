/** All that the session has changed, by file, with undo and redo of a turn. A file's lines are fetched when it is opened. */
import type { VNode } from "preact"
import { useEffect, useState } from "preact/hooks"
import { count, messageOf } from "../../../../domain/text.ts"
import type { ChangedFile, ChangeList } from "../../../../domain/undo/change-list.ts"
import { changeIn, patchOf } from "../../../view/patch.ts"
import type { Item, View } from "../../../view/view.ts"
import { useCell } from "../../cell.ts"
import type { OpenSession } from "../../open-session.ts"
import { Call } from "../conversation/call.tsx"
import { Counts, Diff } from "../conversation/diff.tsx"
import { PathTitle } from "../conversation/exact.tsx"
import { Markdown } from "../conversation/markdown.tsx"
import { Dialog, Problem, useModal } from "../dialog.tsx"
import { Fold, More } from "../fold.tsx"
import { Icon, IconButton } from "../icon.tsx"

const FILES_AT_ONCE = 100
const STATUSES = { created: "New", changed: undefined, deleted: "Deleted" }

type Direction = "undo" | "redo"

const WORDING = {
  undo: { verb: "Undo", effect: "is taken out of the conversation" },
  redo: { verb: "Redo", effect: "comes back" },
}

interface Fetched<A> {
  readonly value?: A
  readonly problem?: string
}

/** Fetches whenever the session is live and `version` is new. The last value stays meanwhile. */
const useFetched = <A,>(
  session: OpenSession,
  version: string,
  fetch: (sessionId: string) => Promise<A>,
): Fetched<A> => {
  const [fetched, setFetched] = useState<Fetched<A>>({})
  const { id = "", status } = session.state.get()
  useEffect(() => {
    let isCurrent = true
    if (status === "live")
      fetch(id).then(
        (value) => isCurrent && setFetched({ value }),
        (error) => isCurrent && setFetched(({ value }) => ({ value, problem: messageOf(error) })),
      )
    return () => void (isCurrent = false)
  }, [status, version])
  return fetched
}

interface FileProps {
  readonly session: OpenSession
  readonly file: ChangedFile
}

const FileDiff = ({ session, file: { id, name } }: FileProps): VNode => {
  const { value, problem } = useFetched(session, id, async (sessionId) =>
    patchOf(await session.rpc().call("_tandem/change", { sessionId, id })),
  )
  return value && !problem ? <Diff patch={value} name={name} isWhole /> : <p class="remark">{problem ?? "Loading…"}</p>
}

const File = ({ session, file }: FileProps): VNode => {
  const { name, status, lines, note } = file
  const summary = (
    <>
      <PathTitle text={name} />
      {STATUSES[status] && <span class="label">{STATUSES[status]}</span>}
      {lines && <Counts {...lines} />}
    </>
  )
  return (
    <Fold class="call" summary={summary}>
      {() => (
        <>
          {note && <p class="remark">{note}</p>}
          {lines && (lines.added + lines.removed > 0 || !note) && <FileDiff session={session} file={file} />}
        </>
      )}
    </Fold>
  )
}

/** A file can be listed twice. It keeps its key, and so stays open, when it changes again. */
const keyed = (files: ReadonlyArray<ChangedFile>): ReadonlyArray<readonly [string, ChangedFile]> =>
  files.map((file, index) => [`${index - files.findIndex(({ name }) => name === file.name)} ${file.name}`, file])

const Files = ({ session, files }: { readonly session: OpenSession; readonly files: ChangeList["files"] }): VNode => {
  const [shown, setShown] = useState(FILES_AT_ONCE)
  return (
    <div class="files" role="group" aria-label="Changed files" tabIndex={-1}>
      {keyed(files.slice(0, shown)).map(([key, file]) => (
        <File key={key} session={session} file={file} />
      ))}
      {files.length > shown && (
        <More onClick={() => setShown(shown + 5 * FILES_AT_ONCE)}>Show {count(files.length - shown, "more file")}</More>
      )}
    </div>
  )
}

const Total = ({ files }: Pick<ChangeList, "files">): VNode => {
  const sum = (side: "added" | "removed"): number => files.reduce((total, { lines }) => total + (lines?.[side] ?? 0), 0)
  return (
    <p>
      {count(new Set(files.map(({ name }) => name)).size, "file")}{" "}
      <Counts added={sum("added")} removed={sum("removed")} />
    </p>
  )
}

/** The agent's own account of the latest turn, if that was an undo or a redo, whichever front end sent it. */
const reportIn = ([first, ...rest]: ReadonlyArray<Item>): string => {
  const block = first?.kind === "user" ? first.prompt[0] : undefined
  if (block?.type !== "text" || !/^\/(undo|redo)(\s|$)/.test(block.text)) return ""
  return rest.flatMap((item) => ("text" in item ? item.text : [])).join("\n\n")
}

/** A turn's changes are known only at its end. Until then its edits' cards stand in. */
const RunningEdits = ({ items }: Pick<View, "items">): VNode => (
  <section aria-label="The running turn">
    <p class="working">A turn is running. Its files join the list when it ends.</p>
    {items.map(
      (item) =>
        item.kind === "call" &&
        item.call.status === "completed" &&
        changeIn(item.call) && <Call key={item.call.toolCallId} call={item.call} />,
    )}
  </section>
)

interface ConfirmProps {
  readonly session: OpenSession
  readonly direction: Direction
  readonly turn: NonNullable<ChangeList["undo"]>
  readonly onClose: () => void
}

const Confirm = ({ session, direction, turn, onClose }: ConfirmProps): VNode => {
  const { verb, effect } = WORDING[direction]
  const check = async (): Promise<void> => {
    const now = await session.rpc().call("_tandem/changes", { sessionId: session.state.get().id ?? "" })
    if (session.state.get().view.running || now[direction]?.id !== turn.id)
      throw new Error("The session has moved on since you chose this. Nothing was done.")
  }
  return (
    <Dialog
      title={`${verb} this turn?`}
      action={verb}
      run={check}
      onDone={() => session.send(`/${direction}`)}
      onClose={onClose}
    >
      <p>
        <q>{turn.title}</q> {effect}
        {turn.changedFiles > 0
          ? `, with its changes to ${count(turn.changedFiles, "file")}.`
          : ". It changed no files."}
      </p>
      {turn.changedFiles > 0 && (
        <small>A file that has changed since is left alone. What is removed or overwritten is set aside first.</small>
      )}
    </Dialog>
  )
}

export const Changes = ({
  session,
  onClose,
}: {
  readonly session: OpenSession
  readonly onClose: () => void
}): VNode => {
  const { view, status, questions } = useCell(session.state)
  const dialog = useModal()
  const [chosen, choose] = useState<Pick<ConfirmProps, "direction" | "turn">>()
  const { value: list, problem } = useFetched(session, `${view.turnStart} ${view.running}`, (sessionId) =>
    session.rpc().call("_tandem/changes", { sessionId }),
  )
  const latest = view.items.slice(view.turnStart)
  const report = reportIn(latest)
  const isIdle = status === "live" && !view.running
  const close = (): void => dialog.current?.close()
  const buttonFor = (direction: Direction, label: string): VNode | undefined => {
    const turn = list?.[direction]
    return (
      turn && (
        <button
          type="button"
          class="button"
          aria-disabled={!isIdle}
          onClick={() => isIdle && choose({ direction, turn })}
        >
          {label}
        </button>
      )
    )
  }
  return (
    <>
      <dialog ref={dialog} class="changes" aria-label="Changes" onClose={onClose}>
        <header class="bar">
          <div class="heading">
            <h2>Changes</h2>
            {list && list.files.length > 0 && <Total files={list.files} />}
          </div>
          <IconButton icon="cross" label="Close" onClick={close} />
        </header>
        {status !== "live" && (
          <p class="banner" role="status">
            <Icon name="alert" /> Not connected. This may be out of date.
          </p>
        )}
        {questions.length > 0 && (
          <p class="banner" role="alert">
            A question is waiting.
            <button type="button" class="button" onClick={close}>
              Answer it
            </button>
          </p>
        )}
        <div class="listing">
          <Problem text={problem} />
          <div class="report" role="status">
            {report && <Markdown text={report} />}
          </div>
          {list?.warnings.map((warning) => (
            <p class="notice warning">{warning}</p>
          ))}
          {list && list.files.length > 0 && <Files session={session} files={list.files} />}
          {view.running && !report && <RunningEdits items={latest} />}
          {!list && !problem && <p class="working">Comparing…</p>}
          {list?.files.length === 0 && !view.running && (
            <div class="blank">
              <p>This session has no changes to files.</p>
            </div>
          )}
        </div>
        <footer class="choices">
          {buttonFor("undo", "Undo last turn")}
          {buttonFor("redo", "Redo")}
        </footer>
      </dialog>
      {chosen && <Confirm session={session} {...chosen} onClose={() => choose(undefined)} />}
    </>
  )
}
