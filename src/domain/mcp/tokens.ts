/** The secrets of a sign-in to an MCP server, as one line for a key store. */
import { Option, Schema } from "effect"

const Tokens = Schema.Struct({
  access: Schema.String,
  refresh: Schema.optional(Schema.String),
  clientSecret: Schema.optional(Schema.String),
  /** Shortly before the access token expires, in milliseconds since 1970. */
  renewAt: Schema.optional(Schema.Finite),
})
export type Tokens = typeof Tokens.Type

export const parseTokens = (stored: string): Tokens | undefined =>
  Option.getOrUndefined(Schema.decodeUnknownOption(Schema.fromJsonString(Tokens))(stored))

/** What to blank out for an entry of a key store: each of a sign-in's secrets, or else the key that it is. */
export const storedSecrets = (stored: string): ReadonlyArray<string> => {
  const tokens = stored.startsWith("{") ? parseTokens(stored) : undefined
  return tokens ? [tokens.access, tokens.refresh ?? "", tokens.clientSecret ?? ""] : [stored]
}
