/** MCP servers as they are configured. */
import { Predicate, Result, Schema } from "effect"
import { described, lenient, maybe } from "../optional-fields.ts"
import { spell } from "../shell/words.ts"

export type McpServerConfig = { readonly name: string } & (
  | {
      readonly type: "stdio"
      readonly command: string
      readonly args: ReadonlyArray<string>
      readonly env: Readonly<Record<string, string>>
      /** Where it starts, if not in the session's folder. */
      readonly cwd?: string
    }
  | {
      readonly type: "http" | "sse"
      readonly url: string
      readonly headers: Readonly<Record<string, string>>
      /** For an authorisation server that does not let clients register themselves. */
      readonly oauth?: {
        readonly clientId?: string | undefined
        readonly clientSecret?: string | undefined
        readonly callbackPort?: number | undefined
      }
    }
)

export type RemoteServerConfig = Exclude<McpServerConfig, { readonly type: "stdio" }>

/** Such a header is the user's own choice, and takes the place of a sign-in. */
export const hasOwnAuthorization = ({ headers }: RemoteServerConfig): boolean =>
  Object.keys(headers).some((name) => name.toLowerCase() === "authorization")

export const howToSignIn = (name: string): string =>
  `To sign in, run \`tandem mcp login ${spell([name])}\`, or send \`/mcp login ${name}\` in a session.`

const Scalar = Schema.Union([Schema.String, Schema.Finite, Schema.Boolean])
const Pairs = Schema.Union([
  Schema.Array(Schema.Struct({ name: Schema.String, value: Scalar })),
  Schema.Record(Schema.String, Schema.NullOr(Scalar)),
])

export const ServerEntry = Schema.Struct({
  type: described(Schema.String, "For a remote server: http or sse"),
  command: described(Schema.String, "The program of a stdio server"),
  args: described(Schema.Array(Scalar), "Its arguments"),
  env: described(Pairs, "More variables for it"),
  cwd: described(Schema.String, "Where it starts"),
  url: described(Schema.String, "The address of a remote server"),
  headers: described(Pairs, "Sent with each request to it"),
  disabled: lenient(Schema.Boolean),
  enabled: lenient(Schema.Boolean),
  // Other clients give this key other shapes, such as `false`.
  oauth: lenient(
    Schema.Struct({
      clientId: maybe(Schema.String),
      clientSecret: maybe(Schema.String),
      callbackPort: maybe(Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 65_535 }))),
    }),
  ),
})

const isList = (pairs: typeof Pairs.Type): pairs is Extract<typeof Pairs.Type, ReadonlyArray<unknown>> =>
  Array.isArray(pairs)

/** Reads an entry as editors and people write them. `expand` is applied to every value, and told those of `env`. */
export const parseServer = (
  name: string,
  input: unknown,
  expand: (value: string, isEnv: boolean) => string = String,
): Result.Result<McpServerConfig, string> => {
  const decoded = Schema.decodeUnknownResult(ServerEntry)(input)
  if (Result.isFailure(decoded)) return Result.fail(decoded.failure.message.replace(/\s+/g, " "))
  const { type, command, args, env, cwd, url, headers, oauth } = decoded.success
  const text = (value: typeof Scalar.Type, isEnv = false): string => expand(String(value), isEnv)
  const record = (pairs: typeof Pairs.Type, isEnv = false): Record<string, string> =>
    Object.fromEntries(
      isList(pairs)
        ? pairs.map((pair) => [pair.name, text(pair.value, isEnv)])
        : Object.entries(pairs).flatMap(([key, value]) => (value === null ? [] : [[key, text(value, isEnv)]])),
    )
  if (command) {
    return Result.succeed({
      name,
      type: "stdio",
      command: text(command.trim()),
      args: (args ?? []).map((arg) => text(arg)),
      env: record(env ?? [], true),
      ...(cwd && { cwd: text(cwd) }),
    })
  }
  if (!url) return Result.fail('it has neither "command" nor "url"')
  const isSse = type ? type.trim().toLowerCase() === "sse" : /\/sse\/?(\?|$)/.test(url)
  return Result.succeed({
    name,
    type: isSse ? "sse" : "http",
    url: text(url),
    headers: record(headers ?? []),
    ...(oauth && {
      oauth: {
        clientId: oauth.clientId ? text(oauth.clientId) : undefined,
        clientSecret: oauth.clientSecret ? text(oauth.clientSecret) : undefined,
        callbackPort: oauth.callbackPort ?? undefined,
      },
    }),
  })
}

/** Other clients switch an entry off in one of these two ways. */
export const isSwitchedOff = (entry: unknown): boolean =>
  Predicate.isObject(entry) && (entry.disabled === true || entry.enabled === false)

/** The servers of a `.mcp.json` that has them at its top, with no key around them. */
export const bareServers = (raw: unknown): Readonly<Record<string, unknown>> | undefined => {
  if (!Predicate.isObject(raw) || raw.mcpServers || raw.servers) return undefined
  const entries = Object.entries(raw).filter(
    ([, entry]) => Predicate.isObject(entry) && (entry.command || entry.url || isSwitchedOff(entry)),
  )
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}
