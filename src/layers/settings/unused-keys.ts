/** Names every key of the settings files that does nothing here. Those that may matter make one short notice together. */
import { Predicate } from "effect"
import { ServerEntry } from "../../domain/mcp/servers.ts"
import { PermissionsKey, UserFile } from "../../domain/settings/schema.ts"
import { nearestKey, type UnknownKey, unknownKeys } from "../../domain/settings/unknown-keys.ts"
import { listed } from "../../domain/text.ts"
import { entriesIn } from "./servers.ts"
import type { Source, Tell } from "./source.ts"

/** Without these, the agent does the same work. */
const COSMETIC = [
  // How Claude Code looks, updates itself and keeps its own files.
  /\w*[sS]tatusLine|spinner\w+|theme|tui|verbose|editorMode|viewMode|voice\w*|show\w+|prefers\w+|terminal\w+|syntax\w+/,
  /\w*Notif\w+|feedback\w+|companyAnnouncements|fileSuggestion|promptSuggestion\w+|respectGitignore|teammateMode/,
  /autoUpdate\w*|minimumVersion|cleanupPeriodDays|plansDirectory|extraKnownMarketplaces|skip\w+(Prompt|Warning)/,
  // Approvals, in whose place Tandem asks its own questions.
  /enableAllProjectMcpServers|enabledMcpjsonServers|mcpServers\..*\.(autoApprove|alwaysAllow|trust)/,
  // Labels.
  /(mcpServers\..*\.)?(name|title|description|version|notes?)|inputs/,
]
const IS_COSMETIC = new RegExp(`^(${COSMETIC.map(({ source }) => source).join("|")})$`)

const isEmpty = (value: unknown): boolean =>
  value === null || (Predicate.isObjectOrArray(value) && Object.keys(value).length === 0)

const keysOf = (source: Source): ReadonlyArray<UnknownKey> =>
  [
    ...source.unknownKeys,
    ...entriesIn(source).flatMap(([name, entry]) => unknownKeys(ServerEntry.ast, entry, `mcpServers.${name}.`)),
  ].filter(({ value }) => !isEmpty(value))

/** What is wrong with a key that looks like one of ours. */
const mistakeIn = ({ path, nearest }: UnknownKey, source: Source): string | undefined => {
  if (source.path.endsWith("/.tandem/settings.json") && Object.hasOwn(UserFile.fields, path))
    return "only your own settings can have it."
  const inner = nearestKey(path, Object.keys(PermissionsKey.fields))
  const meant = nearest ?? (inner && `permissions.${inner}`)
  return meant && `did you mean ${meant}?`
}

/** Gives the notice for a session, if there is cause for one. */
export const nameUnusedKeys = (sources: ReadonlyArray<Source>, tell: Tell): ReadonlyArray<string> => {
  const places = sources.flatMap((source) => {
    const unused: Array<string> = []
    for (const key of keysOf(source)) {
      const mistake = IS_COSMETIC.test(key.path) ? undefined : mistakeIn(key, source)
      if (mistake) tell("fault", `The key ${JSON.stringify(key.path)} in ${source.path} is not used: ${mistake}`)
      else unused.push(key.path)
    }
    if (unused.length > 0) tell("remark", `Tandem does not use these keys in ${source.path}: ${unused.join(", ")}.`)
    const weighty = unused.filter((path) => !IS_COSMETIC.test(path))
    return weighty.length > 0 ? [`${listed(weighty, 200)} in ${source.path}`] : []
  })
  return places.length > 0 ? [`Tandem does not use ${places.join("; ")}.`] : []
}
