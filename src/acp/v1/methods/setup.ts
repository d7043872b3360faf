/** The folders, MCP servers and system prompt that a client brings when it opens a session. */
import { Effect, Predicate, Result, Schema } from "effect"
import { parseServer } from "../../../domain/mcp/servers.ts"
import { maybe } from "../../../domain/optional-fields.ts"
import { isAbsolute, resolve } from "../../../domain/path.ts"
import { ClientPrompt } from "../../../domain/session/events.ts"
import { Disk } from "../../../services/disk.ts"
import { DefaultWorktree } from "../../../services/flags.ts"
import { SessionError } from "../../../services/session-store.ts"
import type { Setup } from "../../../services/sessions.ts"
import { invalidParams, type ProtocolError } from "../../rpc/errors.ts"
import { fieldsOf } from "../meta.ts"

export const SetupParams = Schema.Struct({
  // Checked later, so that every bad one gets the reason `invalid_cwd`.
  cwd: Schema.optional(Schema.Unknown),
  additionalDirectories: maybe(Schema.Array(Schema.String)),
  // Lua has one type for both, so Neovim's clients send an empty list as {}.
  mcpServers: maybe(Schema.Union([Schema.Array(Schema.Unknown), Schema.Record(Schema.String, Schema.Never)])),
  systemPrompt: maybe(
    Schema.Struct({
      mode: ClientPrompt.fields.mode,
      content: Schema.Array(Schema.Struct({ type: Schema.Literal("text"), text: Schema.String })),
    }),
  ),
})

const isNamed = Schema.is(Schema.Struct({ name: Schema.String }))

export const absoluteFolder = (path: unknown): Effect.Effect<string, SessionError> =>
  Predicate.isString(path) && isAbsolute(path)
    ? Effect.succeed(resolve(path))
    : Effect.fail(
        new SessionError({
          reason: "invalid_cwd",
          message: `cwd must be an absolute path, not ${Predicate.isString(path) ? JSON.stringify(path) : typeof path}.`,
        }),
      )

/** Unlike other additions, a malformed one is an error: taken as absent, it would send the task into the user's tree. */
export const worktreeIn = (params: unknown): Effect.Effect<string | undefined, ProtocolError> => {
  const { worktree } = fieldsOf(fieldsOf(fieldsOf(params)._meta).tandem)
  if (Predicate.isNullish(worktree)) return DefaultWorktree
  return Predicate.isString(worktree)
    ? Effect.succeed(worktree)
    : invalidParams("_meta.tandem.worktree must be a name.")
}

/** A bad folder is an error. A bad server is only a warning, since the session is of use without it. */
export const checkSetup = Effect.fnUntraced(function* (
  given: typeof SetupParams.Type,
  from: string,
): Effect.fn.Return<Setup, ProtocolError | SessionError, Disk> {
  const disk = yield* Disk
  const cwd = yield* absoluteFolder(given.cwd)
  if ((yield* disk.stat(cwd))?.type !== "folder") {
    return yield* new SessionError({ reason: "invalid_cwd", message: `The folder ${cwd} does not exist.` })
  }
  const directories = given.additionalDirectories ?? []
  if (!directories.every(isAbsolute)) return yield* invalidParams("additionalDirectories must be absolute paths.")

  const systemPrompt = given.systemPrompt
    ? { mode: given.systemPrompt.mode, text: given.systemPrompt.content.map(({ text }) => text).join("\n\n") }
    : undefined
  if (systemPrompt?.text.trim() === "") return yield* invalidParams("systemPrompt has no text.")

  const warnings: Array<string> = []
  const servers = Object.values(given.mcpServers ?? []).flatMap((entry, index) => {
    const name = isNamed(entry) ? entry.name : `server${index + 1}`
    const server = parseServer(name, entry)
    if (Result.isFailure(server)) warnings.push(`The MCP server "${name}" was not started: ${server.failure}.`)
    return Result.isSuccess(server) ? [server.success] : []
  })
  return { from, cwd, directories: directories.map((folder) => resolve(folder)), servers, systemPrompt, warnings }
})
