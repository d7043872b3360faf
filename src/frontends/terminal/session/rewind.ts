/** Going back to before an earlier prompt, in this session or in a fork of it, with that prompt in the draft again. */
import { Effect } from "effect"
import type { ClientError } from "../../../acp/client.ts"
import { count } from "../../../domain/text.ts"
import { wordsOf } from "../drawing/items.ts"
import { dim } from "../drawing/style.ts"
import type { Destination, JoinedSession } from "./joined-session.ts"

const filesNote = (files: number): string => (files > 0 ? dim(`${count(files, "file")} changed`) : "")

export const rewind = Effect.fnUntraced(function* (
  session: JoinedSession,
): Effect.fn.Return<Destination | void, ClientError> {
  const { client, cwd, sessionId, ui } = session
  const { turns } = yield* client.call("_tandem/turns", { sessionId })
  if (turns.length === 0) return ui.tell("info", "There is no earlier prompt to go back to.")
  const entries = turns.map(({ prompt, isShell, changedFiles }, index) => {
    const draft = { text: wordsOf(prompt), isShell }
    return { value: { draft, back: index + 1 }, name: draft.text, detail: filesNote(changedFiles) }
  })
  const picked = yield* ui.pick({
    title: "Go back to before",
    entries: entries.toReversed(),
    initial: entries[0]?.value,
    searchable: true,
  })
  if (picked === undefined) return
  const { draft, back } = picked
  const how = yield* ui.pick({
    title: `Go back ${count(back, "turn")}`,
    entries: [
      { value: "rewind", name: "Rewind", detail: dim("Files too; /redo returns") },
      { value: "fork", name: "Fork", detail: dim("New session; files stay") },
    ] as const,
  })
  if (how === undefined) return

  // The count holds only if no other front end has moved the session on meanwhile.
  const now = yield* client.call("_tandem/turns", { sessionId })
  if (session.view().running || JSON.stringify(now.turns) !== JSON.stringify(turns))
    return ui.tell("warning", "The session has moved on since that list was made. Nothing was done.")
  if (how === "rewind") {
    yield* session.send(back === 1 ? "/undo" : `/undo ${back}`)
    return ui.composer.restore(draft)
  }
  const fork = yield* client.call("session/fork", { sessionId, cwd, _meta: { tandem: { back } } })
  ui.composer.restore(draft)
  return { sessionId: fork.sessionId, cwd }
})
