/** `/export`: the conversation as a Markdown file. It never overwrites one. */
import { Effect } from "effect"
import { code } from "../../domain/markdown/format.ts"
import { absolute } from "../../domain/path.ts"
import { forMarkdown, toMarkdown } from "../../domain/session/markdown.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { SlashCommand } from "./command.ts"

export const exportSession: SlashCommand = {
  name: "export",
  description: "Save this conversation as Markdown",
  hint: "file",
  accepts: /^\S+$|\.md$/,
  run: Effect.fnUntraced(function* (name) {
    const disk = yield* Disk
    const { home } = yield* Host
    const session = yield* CurrentSession
    const { events, state, withContents } = yield* Journal
    const earlier = events.slice(
      0,
      events.findLastIndex(({ _tag }) => _tag === "Prompted"),
    )
    const content = new TextEncoder().encode(
      toMarkdown(state().title ?? "Tandem", yield* withContents(forMarkdown(earlier))),
    )
    for (let copy = 1; ; copy++) {
      const path = absolute(
        name || `tandem-${session.id.slice(0, 8)}${copy > 1 ? `-${copy}` : ""}.md`,
        session.cwd,
        home,
      )
      if (yield* disk.swap(path, undefined, content)) return { say: `Saved the conversation to ${code(path)}.` }
      if (name) return { say: `${code(path)} exists already, and was left as it is.` }
    }
  }),
}
