/** The files that define MCP servers, as `tandem mcp` reads and changes them. One that does not parse is never written. */
import { isUtf8 } from "node:buffer"
import { Effect, Result } from "effect"
import { readUserText } from "../../agent/context/user-text.ts"
import { MAX_CONFIG_BYTES } from "../../domain/limits.ts"
import { bareServers } from "../../domain/mcp/servers.ts"
import { basename, join } from "../../domain/path.ts"
import { addProperty, removeProperty } from "../../domain/settings/jsonc-edit.ts"
import { parseConfig } from "../../domain/settings/jsonc.ts"
import { McpFile } from "../../domain/settings/schema.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { SettingsError } from "../../services/settings.ts"

export type ConfigScope = "user" | "project"

export interface ServerFile {
  readonly path: string
  readonly scope: ConfigScope
  readonly entries: Readonly<Record<string, unknown>>
  /** The key that its servers are under, unless they are at its top. */
  readonly section: "mcpServers" | "servers" | undefined
}

const read = Effect.fnUntraced(function* (path: string, scope: ConfigScope) {
  const parsed = parseConfig(McpFile, (yield* readUserText(path)) ?? "")
  if (Result.isFailure(parsed)) return yield* new SettingsError({ message: `${path}, ${parsed.failure}.` })
  const { mcpServers, servers } = parsed.success.content
  const bare = basename(path) === ".mcp.json" ? bareServers(parsed.success.raw) : undefined
  const section = servers && !mcpServers ? "servers" : "mcpServers"
  const file: ServerFile = {
    path,
    scope,
    entries: { ...bare, ...servers, ...mcpServers },
    section: bare ? undefined : section,
  }
  return file
})

export const fileToAddTo = Effect.fnUntraced(function* (scope: ConfigScope, projectRoot: string) {
  const { configDir } = yield* Host
  return yield* read(scope === "user" ? join(configDir, "settings.json") : join(projectRoot, ".mcp.json"), scope)
})

/** From the one that counts least. A project's file that is broken is left out, since loading the settings names it. */
export const serverFiles = Effect.fnUntraced(function* (projectRoot: string, cwd: string) {
  const paths = [...new Set([projectRoot, cwd])].flatMap((folder) =>
    [".mcp.json", ".tandem/settings.json"].map((name) => join(folder, name)),
  )
  const project = yield* Effect.forEach(paths, (path) => Effect.orElseSucceed(read(path, "project"), () => []))
  return [yield* fileToAddTo("user", projectRoot), ...project.flat()]
})

const rewrite = Effect.fnUntraced(function* ({ path, scope }: ServerFile, change: (text: string) => string) {
  const disk = yield* Disk
  const refuse = (why: string): SettingsError => new SettingsError({ message: `${path} was not changed: ${why}.` })
  const old = yield* disk.read(path, MAX_CONFIG_BYTES)
  if (old && (!isUtf8(old) || old.includes(0))) return yield* refuse("it is not UTF-8, so edit it by hand")
  const whole = Buffer.from(old ?? []).toString()
  const mark = whole.startsWith("\ufeff") ? "\ufeff" : ""
  const text = change(whole.slice(mark.length))
  if (Result.isFailure(parseConfig(McpFile, text))) return yield* refuse("its layout is unusual, so edit it by hand")
  // The user's own file may well hold keys.
  if (!old && scope === "user") return yield* disk.writePrivate(yield* disk.realPath(path), text)
  if (!(yield* disk.swap(path, old, Buffer.from(mark + text))))
    return yield* refuse("something else wrote to it just now")
})

export const addServer = (
  file: ServerFile,
  name: string,
  entry: object,
): Effect.Effect<void, { readonly message: string }, Disk> =>
  rewrite(file, (text) => addProperty(text, file.section, name, entry))

export const removeServer = (file: ServerFile, name: string): Effect.Effect<void, { readonly message: string }, Disk> =>
  rewrite(file, (text) =>
    file.section
      ? removeProperty(removeProperty(text, "servers", name), "mcpServers", name)
      : removeProperty(text, undefined, name),
  )
