/** What clients send, decoded as leniently as they really send it. */
import { Effect, Option, Predicate, Result, Schema } from "effect"
import { maybe } from "../../domain/maybe.ts"
import { parseServer } from "../../domain/mcp.ts"
import { isAbsolute, resolve } from "../../domain/path.ts"
import { type Prompt, PromptBlock } from "../../domain/prompt.ts"
import { oneLine } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { SessionError } from "../../services/session-store.ts"
import type { Setup } from "../../services/sessions.ts"
import { invalidParams, type ProtocolError } from "../rpc/errors.ts"
import type { Position } from "./wire.ts"

export const decodeParams = <A>(schema: Schema.Decoder<A>, params: unknown): Effect.Effect<A, ProtocolError> =>
  Effect.fromResult(
    Result.mapError(Schema.decodeUnknownResult(schema)(params ?? {}), ({ message }) =>
      invalidParams(`Invalid params: ${oneLine(message, 300)}`),
    ),
  )

/** The value at a path of keys, for the parts of a message where anything unexpected just means "no". */
export const dig = (value: unknown, ...keys: ReadonlyArray<string>): unknown =>
  keys.reduce((inner, key) => (Predicate.isObject(inner) ? inner[key] : undefined), value)

export const textAt = (value: unknown, ...keys: ReadonlyArray<string>): string | undefined => {
  const found = dig(value, ...keys)
  return Predicate.isString(found) ? found : undefined
}

export const InSession = Schema.Struct({ sessionId: Schema.String })

const PositionSchema = Schema.Tuple([Schema.Natural, Schema.Natural])

/** The position under `_meta.tandem[key]`. */
export const positionIn = (message: unknown, key: "at" | "after"): Position | undefined =>
  Option.getOrUndefined(Schema.decodeUnknownOption(PositionSchema)(dig(message, "_meta", "tandem", key)))

const KNOWN_BLOCKS = new Set(["text", "image", "resource_link", "resource"])

/** CodeCompanion's rule files and shared files, which it sends as plain text. */
const asAttachment = (block: PromptBlock): PromptBlock | undefined => {
  const text = block.type === "text" ? block.text : ""
  const [, name, rules] = /^Sharing `([^`\n]+)`:\n\n---\n(.*)\n---$/s.exec(text) ?? []
  if (rules !== undefined) return { type: "resource", resource: { uri: `rules:${name}`, text: rules } }
  const [, path] = /^Sharing the following file as context: (.+)$/.exec(text) ?? []
  return path === undefined ? undefined : { type: "resource_link", uri: path, name: path }
}

/** CodeCompanion puts its context before the user's words, where it would hide a command and become the title. */
const wordsFirst = (prompt: Prompt): Prompt => {
  const attachments = prompt.slice(0, -1).map(asAttachment)
  return [...prompt.filter((_, index) => !attachments[index]), ...attachments.filter(Predicate.isNotUndefined)]
}

/** CodeCompanion sends a cancelled prompt again before the next one, so `/undo` would set the model back to work. */
const commandFirst = (prompt: Prompt): Prompt => {
  const [before, last] = [prompt.at(-2), prompt.at(-1)]
  const isOwnMessage = before?.type === "text" && before.text === before.text.trimEnd()
  if (!isOwnMessage || last?.type !== "text" || !/^\/[\w:-]+(?:\s|$)/.test(last.text)) return prompt
  const attach = (block: PromptBlock): PromptBlock =>
    block.type === "text"
      ? (asAttachment(block) ?? { type: "resource", resource: { uri: "message:earlier", text: block.text } })
      : block
  return [last, ...prompt.slice(0, -1).map(attach)]
}

/** A block of a kind that we do not know is skipped, but a broken one of a known kind is an error. */
export const promptIn = Effect.fnUntraced(function* (params: unknown): Effect.fn.Return<Prompt, ProtocolError> {
  const { prompt } = yield* decodeParams(
    Schema.Struct({ prompt: Schema.Array(Schema.Record(Schema.String, Schema.Unknown)) }),
    params,
  )
  const known = prompt.filter(({ type }) => !Predicate.isString(type) || KNOWN_BLOCKS.has(type))
  const named = known.map((block) => ({ name: "", ...block }))
  return wordsFirst(commandFirst(yield* decodeParams(Schema.Array(PromptBlock), named)))
})

const SetupParams = Schema.Struct({
  cwd: Schema.optional(Schema.Unknown),
  additionalDirectories: maybe(Schema.Array(Schema.String)),
  // Lua has one type for both, so Neovim's clients send an empty list as {}.
  mcpServers: maybe(Schema.Union([Schema.Array(Schema.Unknown), Schema.Record(Schema.String, Schema.Never)])),
})

export const absoluteFolder = (path: unknown): Effect.Effect<string, SessionError> =>
  Predicate.isString(path) && isAbsolute(path)
    ? Effect.succeed(resolve(path))
    : Effect.fail(
        new SessionError({
          reason: "invalid_cwd",
          message: `cwd must be an absolute path, not ${Predicate.isString(path) ? JSON.stringify(path) : typeof path}.`,
        }),
      )

export const setupIn = Effect.fnUntraced(function* (
  params: unknown,
): Effect.fn.Return<Setup, ProtocolError | SessionError, Disk> {
  const given = yield* decodeParams(SetupParams, params)
  const cwd = yield* absoluteFolder(given.cwd)
  if ((yield* (yield* Disk).stat(cwd))?.type !== "folder") {
    return yield* new SessionError({ reason: "invalid_cwd", message: `The folder ${cwd} does not exist.` })
  }
  const directories = given.additionalDirectories ?? []
  if (!directories.every(isAbsolute)) return yield* invalidParams("additionalDirectories must be absolute paths.")

  const warnings: Array<string> = []
  const servers = Object.values(given.mcpServers ?? []).flatMap((entry, index) => {
    const name = textAt(entry, "name") ?? `server${index + 1}`
    const server = parseServer(name, entry)
    if (Result.isFailure(server)) warnings.push(`The MCP server "${name}" was not started: ${server.failure}.`)
    return Result.isSuccess(server) ? [server.success] : []
  })
  return { cwd, directories: directories.map((folder) => resolve(folder)), servers, warnings }
})
