/** One session, as far as it has been received. */
import type { SessionUpdate } from "../../../acp/v1/wire.ts"
import { applyUpdates, emptyView, type View } from "../../view/view.ts"
import { textOfPrompt } from "../drawing/items.ts"
import { makeTranscript, type Transcript } from "../drawing/transcript.ts"

export interface ConversationView {
  readonly view: () => View
  readonly receive: (update: SessionUpdate) => void
  readonly transcript: Transcript
  /** Marks a prompt as pending. The function that it gives ends that, and is true if the agent never echoed it. */
  readonly expect: (text: string) => () => boolean
  /** Prompts that do not have their place in the view yet. */
  readonly waiting: () => ReadonlyArray<string>
}

export const makeConversationView = (): ConversationView => {
  let view = emptyView
  const unread: Array<SessionUpdate> = []
  const sent = new Set<{ readonly text: string }>()

  const receive = (update: SessionUpdate): void => {
    if (update.sessionUpdate === "user_message_chunk") {
      const text = textOfPrompt([update.content])
      const echoed = [...sent].find((prompt) => prompt.text === text)
      if (echoed) sent.delete(echoed)
    }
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
    expect: (text) => {
      const prompt = { text }
      sent.add(prompt)
      return () => sent.delete(prompt)
    },
    waiting: () => [
      ...current().steering.flatMap((block) => (block.type === "text" ? block.text : [])),
      ...[...sent].map(({ text }) => text),
    ],
  }
}
