/** One session, as far as it has been received. */
import type { SessionUpdate } from "../acp/wire.ts"
import { applyUpdates, emptyView, type View } from "../view/view.ts"
import { textOfPrompt } from "./items.ts"
import { makeTranscript, type Transcript } from "./transcript.ts"

export interface Conversation {
  readonly view: () => View
  readonly receive: (update: SessionUpdate) => void
  readonly transcript: Transcript
  /** Notes a prompt that was sent. The result forgets it, and tells whether it never came back as an update. */
  readonly expect: (text: string) => () => boolean
  /** Prompts that do not have their place in the view yet. */
  readonly waiting: () => ReadonlyArray<string>
}

const endsReply = (update: SessionUpdate): boolean =>
  update.sessionUpdate === "session_info_update"
    ? update._meta !== undefined
    : ["usage_update", "tool_call", "notice"].includes(update.sessionUpdate)

export const makeConversation = (): Conversation => {
  let view = emptyView
  let isReplying = false
  const unread: Array<SessionUpdate> = []
  const sent = new Set<{ readonly text: string }>()
  /** Steering that came in mid-reply. It follows the reply, as it does for the model, and splits no Markdown. */
  const held: Array<{ readonly text: string; readonly update: SessionUpdate }> = []

  const receive = (update: SessionUpdate): void => {
    if (update.sessionUpdate === "user_message_chunk") {
      const text = textOfPrompt([update.content])
      const echoed = [...sent].find((prompt) => prompt.text === text)
      if (echoed) sent.delete(echoed)
      if (isReplying) return void held.push({ text, update })
    }
    if (endsReply(update)) {
      isReplying = false
      unread.push(...held.splice(0).map((prompt) => prompt.update))
    }
    isReplying ||= update.sessionUpdate === "agent_message_chunk" || update.sessionUpdate === "agent_thought_chunk"
    unread.push(update)
  }

  return {
    view: () => (unread.length > 0 ? (view = applyUpdates(view, unread.splice(0))) : view),
    receive,
    transcript: makeTranscript(),
    expect: (text) => {
      const prompt = { text }
      sent.add(prompt)
      return () => sent.delete(prompt)
    },
    waiting: () => [...held, ...sent].map(({ text }) => text),
  }
}
