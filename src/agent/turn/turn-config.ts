/** Works out, at each prompt, what its turn runs under, and tells the user what is wrong with that. */
import { Effect } from "effect"
import { catalogNotices } from "../../domain/catalog/skill-catalog.ts"
import { dirname, isInside } from "../../domain/path.ts"
import { describeWorktree } from "../../domain/worktree.ts"
import { Disk } from "../../services/disk.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { Host } from "../../services/host.ts"
import type { ModelClient } from "../../services/model-client.ts"
import { StoreError } from "../../services/session-store.ts"
import { CurrentSession, outputFolder } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { type McpServer, McpServers } from "../../services/session/mcp-servers.ts"
import type { Permissions } from "../../services/session/permissions.ts"
import { Warnings } from "../../services/session/warnings.ts"
import { SettingsError } from "../../services/settings.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { lessWithheldLinks } from "../context/skill-catalog.ts"
import { SessionSettings } from "../session/session-settings.ts"
import { Skills } from "../session/skills.ts"
import { followDefaultModel } from "../session/starting-options.ts"

const warningsOf = ({ name, status }: McpServer): ReadonlyArray<string> => {
  const { starting, connection, error } = status()
  if (starting) return [`The MCP server "${name}" has not answered yet. Its tools will join when it does.`]
  return connection ? [] : [`The MCP server "${name}" did not start: ${error}`]
}

export const makeTurnConfig = Effect.fnUntraced(function* (
  turnId: string,
  prompter: FrontEnd,
): Effect.fn.Return<
  TurnConfig["Service"],
  SettingsError | StoreError,
  | Conversation
  | CurrentSession
  | Disk
  | Host
  | Journal
  | McpServers
  | ModelClient
  | Permissions
  | SessionSettings
  | Skills
  | Warnings
> {
  const disk = yield* Disk
  const host = yield* Host
  const servers = yield* McpServers
  const session = yield* CurrentSession
  const skills = yield* Skills
  const warnings = yield* Warnings

  if (session.worktree) yield* warnings.inform(describeWorktree(session.worktree))
  const settings = yield* (yield* SessionSettings).reload(prompter)
  yield* followDefaultModel(settings)
  yield* servers.settle
  const found = yield* skills.reload
  yield* Effect.forEach(
    [...settings.warnings, ...catalogNotices(found), ...servers.all().flatMap(warningsOf)],
    warnings.once,
  )

  const real = (paths: ReadonlyArray<string>): Effect.Effect<Array<string>> => Effect.forEach(paths, disk.realPath)
  // In `auto`, a command could point a link inside the project anywhere, and so choose its own next root.
  const isAuto = (yield* Journal).state().options.mode === "auto"
  const named = [session.cwd, ...settings.directories]
  const spellings = [...named, ...(yield* real(named))]
  const isFixed = (root: string): boolean =>
    !isAuto || root === session.cwd || !spellings.some((outer) => outer !== root && isInside(outer, root))
  const folders = {
    roots: yield* real(named.filter(isFixed)),
    readable: yield* real([outputFolder(session.folder), ...found.skills.flatMap(({ path }) => [path, dirname(path)])]),
    own: yield* real([host.configDir, host.dataDir]),
  }
  const config = { turnId, prompter, settings, catalog: found, folders, obtainTrust: skills.obtainTrust(prompter) }
  return { ...config, catalog: yield* Effect.provideService(lessWithheldLinks(found), TurnConfig, config) }
})
