/** What the terminal and the page both decide as a message is written and sent. */
import type { AvailableCommand } from "../../acp/v1/wire.ts"
import { mentionOf } from "../../domain/files/typed-paths.ts"
import { runsOwnCommand, type View } from "./view.ts"

/** The warning for a message that names files, where the session's holder has no `_tandem/attach`. */
export const CANNOT_ATTACH = "The release that holds this session attaches no files."

export const namesCommand = (commands: ReadonlyArray<Pick<AvailableCommand, "name">>, text: string): boolean =>
  commands.some(({ name }) => text.split(/\s/, 1)[0] === `/${name}`)

/** A slash command is not something to tell the model, so it never steers: it waits for a turn of its own. */
export const maySteer = (view: View, text: string): boolean =>
  view.running && !runsOwnCommand(view) && !namesCommand(view.commands, text)

/** What a completion puts in the draft for `path`. A folder is left open, to go on into. */
export const completedMention = (path: string): string =>
  path.endsWith("/") ? mentionOf(path).replace(/"$/, "") : `${mentionOf(path)} `
