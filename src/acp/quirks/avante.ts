/**
 * avante wraps the user's words in a tag, among up to four earlier messages in the same tag, behind the files that its
 * sidebar lists. This finds the words, and keeps of the rest only what the session has not had. The tags are its mark,
 * since it sends no `clientInfo`.
 */
import { Effect } from "effect"
import { type Prompt, type PromptBlock, readings } from "../../domain/prompt.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import type { Session } from "../../services/sessions.ts"
import { earlierMessage, earlierTextIn, isCommand } from "./resent-messages.ts"

const MESSAGE = /^<previous_user_message>(.*)<\/previous_user_message>$/s
const FOOTER = /^<system_context>Continuing from previous .*<\/system_context>$/
const SELECTION = /^<selected_code>\n<path>(.*?)<\/path>\n<snippet>(.*)<\/snippet>\n<\/selected_code>$/s

const textOf = (block: PromptBlock): string => (block.type === "text" ? block.text : "")

/** What a session has been told, the newest first. */
const toldIn = (events: ReadonlyArray<SessionEvent>): ReadonlyArray<string> =>
  events
    .flatMap((event) => (event._tag === "Prompted" || event._tag === "Steered" ? event.prompt.toReversed() : []))
    .flatMap((block) => (block.type === "text" ? block.text : (earlierTextIn(block) ?? [])))
    .toReversed()

/** The places of the messages that are not among `known`, or not that many times. */
const placesOfNew = (messages: ReadonlyArray<string>, known: ReadonlyArray<string>): ReadonlyArray<number> => {
  const left = [...known]
  const take = (text: string): boolean => left.includes(text) && left.splice(left.indexOf(text), 1).length > 0
  return [...messages.entries()]
    .toReversed()
    .flatMap(([index, text]) => (take(text) ? [] : index))
    .toReversed()
}

/** The open file is always among the links, and would become an argument of every command. */
const asContext = (block: PromptBlock, words: string): PromptBlock => {
  const [, path, snippet] = SELECTION.exec(textOf(block)) ?? []
  if (snippet !== undefined) return { type: "resource", resource: { uri: `selection:${path}`, text: snippet } }
  const [file] = block.type === "resource_link" && isCommand(words) ? readings(block) : []
  return file ? { type: "resource", resource: { uri: "editor:open-file", text: file.path } } : block
}

/** Gives the prompt as its user meant it. One from any other client is given back as it is. */
export type UnwrapPrompt = (prompt: Prompt) => Effect.Effect<Prompt>

/**
 * For one client in one session. The user's words should be the first message, but after a restart avante may put them
 * anywhere. So they are taken to be the message that the session has not had, or else the one that the last prompt lacked.
 */
export const avanteUnwrapper = ({ journal, redact }: Session): UnwrapPrompt => {
  let lastSent: ReadonlyArray<string> | undefined
  return Effect.fnUntraced(function* (prompt) {
    const messages = prompt.flatMap((block) => MESSAGE.exec(textOf(block))?.[1] ?? [])
    if (messages.length === 0) return prompt
    const stored = toldIn(journal.events)
    const told = yield* Effect.orElseSucceed(journal.withContents(stored), () => stored)
    const sent = messages.map((text) => redact(text))
    const added = placesOfNew(sent, lastSent ?? told.slice(0, sent.length - 1))
    lastSent = sent
    // More than one is new if the user typed during a turn, or if avante could not load its session.
    const untold = placesOfNew(sent, told)
    const newest = (added.length === 1 && untold.length === 0 ? added[0] : untold[0]) ?? 0
    const words = messages[newest] ?? ""
    return [
      { type: "text", text: words },
      ...prompt
        .filter((block) => !MESSAGE.test(textOf(block)) && !FOOTER.test(textOf(block)))
        .map((block) => asContext(block, words)),
      ...untold
        .slice(1)
        .toReversed()
        .map((index) => earlierMessage(messages[index] ?? "")),
    ]
  })
}
