/**
 * What a trust question shows, with a digest of it, so that trust covers exactly what the user was shown. Users have
 * stored these digests: a change to the words of a line, or to their order, makes every one of them ask again.
 */
import { digest } from "../../domain/digest.ts"
import { describeHook } from "../../domain/hooks/definitions.ts"
import { isSwitchedOff } from "../../domain/mcp/servers.ts"
import type { Grants, GrantsOnTrust, ListedServer } from "../../services/settings.ts"
import { describeServer } from "./servers.ts"

/** Spelled out and not dropped, since a line break or an escape sequence could hide a part of a command. */
const visible = (line: string): string =>
  line.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (control) =>
    control === "\n" ? "\\n" : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  )

/** Undefined where there is nothing to ask. `place` is where the trust holds, and `more` the lines for other settings. */
export const trustQuestion = (
  place: string,
  servers: ReadonlyArray<ListedServer>,
  { allow, directories, hooks }: Grants,
  more: ReadonlyArray<string>,
): Pick<GrantsOnTrust, "summary" | "digest" | "widestDigest"> | undefined => {
  const linesWith = (shown: ReadonlyArray<ListedServer>): ReadonlyArray<string> => [
    ...shown.flatMap(describeServer),
    ...hooks.map(describeHook),
    ...allow.map((rule) => `Allow ${rule.source} without asking`),
    ...directories.map((folder) => `Work in ${folder}`),
    ...more,
  ]
  const digestWith = (shown: ReadonlyArray<ListedServer>): string =>
    digest(JSON.stringify([place, shown.map(({ name, entry }) => [name, entry]), linesWith(shown)]))
  const started = servers.filter(({ switchedOffBy }) => !switchedOffBy)
  const lines = linesWith(started)
  if (lines.length === 0) return undefined
  return {
    summary: lines.map((line) => `- ${visible(line)}`).join("\n"),
    digest: digestWith(started),
    widestDigest: digestWith(servers.filter(({ entry }) => !isSwitchedOff(entry))),
  }
}
