/**
 * The servers in `~/.claude.json`, where `claude mcp add` puts them. That file is mostly Claude Code's own state and can
 * be large, so it is parsed again only once it has changed. It holds no rules, so a broken one costs only its servers.
 */
import { Effect, Option, Schema } from "effect"
import { MAX_CLAUDE_JSON_BYTES } from "../../domain/limits.ts"
import { lenient } from "../../domain/optional-fields.ts"
import { join } from "../../domain/path.ts"
import { listed } from "../../domain/text.ts"
import { Disk, readText } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import type { Source, Tell } from "./source.ts"

const Servers = lenient(Schema.Record(Schema.String, Schema.Unknown))
const Names = lenient(Schema.Array(Schema.String))
const decodeFile = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Struct({ mcpServers: Servers, projects: lenient(Schema.Record(Schema.String, Schema.Unknown)) }),
  ),
)
const decodeProject = Schema.decodeUnknownOption(
  Schema.Struct({ mcpServers: Servers, disabledMcpServers: Names, disabledMcpjsonServers: Names }),
)

/** `folders` are those that Claude Code may know the project by. */
type ReadClaudeJson = (base: string, folders: ReadonlyArray<string>, tell: Tell) => Effect.Effect<ReadonlyArray<Source>>

export const makeClaudeJson: Effect.Effect<ReadClaudeJson, never, Disk | Host> = Effect.gen(function* () {
  const disk = yield* Disk
  const host = yield* Host
  const path = join(host.env.CLAUDE_CONFIG_DIR ? host.claudeDir : host.home, ".claude.json")
  const parse = readText(disk, path, MAX_CLAUDE_JSON_BYTES).pipe(
    Effect.flatMap((text) => {
      const file = Option.getOrUndefined(decodeFile(text || "{}"))
      return file ? Effect.succeed(file) : Effect.fail({ message: `${path} is not a JSON object.` })
    }),
  )
  let known: { readonly stamp: string; readonly file: typeof parse } | undefined

  return Effect.fnUntraced(function* (base, folders, tell) {
    const info = yield* disk.stat(path)
    if (info?.type !== "file") return []
    const stamp = `${info.size} ${info.modifiedMs}`
    if (known?.stamp !== stamp) known = { stamp, file: yield* Effect.exit(parse) }
    const file = yield* Effect.catch(known.file, ({ message }) => {
      tell("notice", `Claude Code's servers were not read. ${message}`)
      return Effect.undefined
    })
    if (!file) return []
    const projects = folders.flatMap((folder) => Option.toArray(decodeProject(file.projects?.[folder])))
    const local = new Set(projects.flatMap(({ mcpServers }) => Object.keys(mcpServers ?? {})))
    if (local.size > 0) {
      const names = listed([...local], 200)
      tell("notice", `${path} has servers for this project alone, which do not start: ${names}. See tandem mcp add.`)
    }
    const switchedOff = projects.flatMap(({ disabledMcpServers }) => disabledMcpServers ?? [])
    const disabledMcpjsonServers = [...switchedOff, ...projects.flatMap((one) => one.disabledMcpjsonServers ?? [])]
    const content = { mcpServers: file.mcpServers, disabledMcpjsonServers }
    return [{ path, owner: "claude", base, content, switchedOff, unknownKeys: [] }]
  })
})
