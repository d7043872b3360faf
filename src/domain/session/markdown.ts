/** A session as a Markdown document. */
import { patchOf } from "../files/diff.ts"
import { bullets, code, fenced } from "../markdown/format.ts"
import type { PromptBlock } from "../prompt.ts"
import { oneLine } from "../text.ts"
import type { EventOf, SessionEvent } from "./events.ts"

const promptPart = (block: PromptBlock): string => {
  if (block.type === "text") return block.text
  if (block.type === "image") return "*(an image)*"
  return code(block.type === "resource" ? block.resource.uri : block.uri)
}

export const quotedPrompt = (prompt: ReadonlyArray<PromptBlock>): string =>
  prompt.map(promptPart).join(" ").trim().replace(/^/gm, "> ")

const outcome = ({ diff, text }: EventOf<"CallEnded">): string => {
  const patch = diff && patchOf(diff)
  const shown = diff && patch ? fenced(`--- ${diff.path}\n+++ ${diff.path}\n${patch}`, "diff") : fenced(text)
  return diff?.note ? `${shown}\n\n${diff.note}` : shown
}

export const withoutContent = (block: PromptBlock): PromptBlock => {
  if (block.type === "image") return { ...block, data: "" }
  return block.type === "resource" ? { ...block, resource: { uri: block.resource.uri, text: "" } } : block
}

/** The events that `toMarkdown` shows, less the content that it does not, so that none of that has to be read. */
export const forMarkdown = (events: ReadonlyArray<SessionEvent>): ReadonlyArray<SessionEvent> =>
  events.flatMap((event): ReadonlyArray<SessionEvent> => {
    switch (event._tag) {
      case "Prompted":
      case "Steered":
        return [{ ...event, prompt: event.prompt.map(withoutContent) }]
      case "CallStarted":
        return [{ ...event, input: undefined }]
      case "CallEnded":
        return [{ ...event, images: undefined, documents: undefined }]
      case "Told":
      case "Replied":
      case "CallPreviewed":
        return []
      default:
        return [event]
    }
  })

export const toMarkdown = (title: string, events: ReadonlyArray<SessionEvent>): string => {
  const titles = new Map<string, string>()
  const section = (text: string): string => `\n\n${text}\n\n`
  const parts = events.map((event) => {
    switch (event._tag) {
      case "Prompted":
      case "Steered":
        return section(`## User\n\n${event.prompt.map(promptPart).join("\n\n")}\n\n## Tandem`)
      case "Text":
      case "Said":
        return event.text
      case "Noticed":
        return section(`> ${oneLine(event.text, 1000)}`)
      case "Planned":
        return section(
          bullets(event.entries.map(({ status, content }) => `[${status === "completed" ? "x" : " "}] ${content}`)),
        )
      case "CallArriving":
      case "CallStarted":
        titles.set(event.id, event._tag === "CallStarted" ? event.title : event.name)
        return ""
      case "CallEnded":
        return section(
          `**${event.failed ? "Failed" : "Done"}:** ${code(oneLine(titles.get(event.id) ?? "", 1000))}\n\n${outcome(event)}`,
        )
      default:
        return ""
    }
  })
  const joined = parts
    .filter(Boolean)
    .map((part, index, all) => (all[index - 1]?.endsWith("\n\n") ? part.replace(/^\n\n/, "") : part))
  return `# ${title}${joined.join("").trimEnd()}\n`
}
