/** One session, as far as it has been received. */
import type { SessionUpdate } from "../../../acp/v1/wire.ts"
import { applyUpdates, emptyView, type View } from "../../view/view.ts"
import { makeTranscript, type Transcript } from "../drawing/transcript.ts"

export interface ConversationView {
  readonly view: () => View
  readonly receive: (update: SessionUpdate) => void
  readonly transcript: Transcript
  /** Shows `text` as waiting until the agent echoes `id`. The function that it gives ends that, and is true if no echo came. */
  readonly expect: (id: string, text: string) => () => boolean
  /** Prompts that do not have their place in the view yet. */
  readonly waiting: () => ReadonlyArray<string>
}

export const makeConversationView = (): ConversationView => {
  let view = emptyView
  const unread: Array<SessionUpdate> = []
  /** By id, the text of each message that has had no echo yet. */
  const sent = new Map<string, string>()

  const receive = (update: SessionUpdate): void => {
    if (update.sessionUpdate === "user_message_chunk" && update.messageId) sent.delete(update.messageId)
    unread.push(update)
  }

  const current = (): View => {
    if (unread.length > 0) view = applyUpdates(view, unread.splice(0))
    return view
  }

  return {
    view: current,
    receive,
    transcript: makeTranscript(),
    expect: (id, text) => {
      sent.set(id, text)
      return () => sent.delete(id)
    },
    waiting: () => [
      ...current().steering.flatMap((block) => (block.type === "text" ? block.text : [])),
      ...sent.values(),
    ],
  }
}
