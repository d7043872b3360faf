/** What each kind of settings file may hold. `settings.schema.json` is made from `UserFile`, descriptions and all. */
import { Schema } from "effect"
import { HooksKey } from "../hooks/definitions.ts"
import { ProviderEntry } from "../model/provider.ts"
import { described, lenient, maybe } from "../optional-fields.ts"
import { Effort, Mode } from "../session/options.ts"

const Strings = Schema.Array(Schema.String)

/** US dollars for a million tokens. */
const Price = Schema.Struct({
  input: Schema.Finite,
  output: Schema.Finite,
  cacheRead: Schema.Finite,
  cacheWrite: Schema.Finite,
})
export type Price = typeof Price.Type

/** An "always" answer, with the folder that its paths start from. */
export const SavedAnswer = Schema.Struct({
  verdict: Schema.Literals(["allow", "deny"]),
  rule: Schema.String,
  cwd: Schema.String,
})
export type SavedAnswer = typeof SavedAnswer.Type

/** Each entry is decoded by itself, so that a bad one costs no other. */
const Servers = maybe(Schema.Record(Schema.String, Schema.Unknown))

/** VS Code calls the same thing `servers`. */
export const McpFile = Schema.Struct({ mcpServers: Servers, servers: Servers })

export const PermissionsKey = Schema.Struct({
  allow: described(Strings, "Rules for what needs no question, such as bash(git diff *)"),
  ask: described(Strings, "Rules for what always asks"),
  deny: described(Strings, "Rules for what is refused in every mode, such as read(.env)"),
  additionalDirectories: described(Strings, "More folders to work in"),
  defaultMode: described(Schema.Union([Mode, Schema.String]), "The mode of new sessions"),
})

/** All that is read from Claude Code's settings. */
export const ClaudeFile = Schema.Struct({
  $schema: lenient(Schema.String),
  permissions: described(PermissionsKey, "What runs unasked, what asks and what is refused"),
  hooks: described(HooksKey, "Commands that run at events, by the event's name"),
  disableAllHooks: described(Schema.Boolean, "Runs no hook. In a project's file, none of the project's"),
  disabledMcpjsonServers: described(Strings, "The names of servers in .mcp.json that are not to start"),
})

export const ProjectFile = Schema.Struct({
  ...McpFile.fields,
  ...ClaudeFile.fields,
  model: described(Schema.String, "The model of new sessions, as ID or PROVIDER/ID"),
  effort: described(Effort, "How much the model thinks"),
  shell: described(Schema.Literals(["builtin", "editor"]), "Where commands run"),
})

const ProviderEntries = Schema.Record(Schema.String, ProviderEntry).check(
  Schema.makeFilter((entries) => {
    const name = Object.keys(entries).find((key) => !/^\w[\w-]*$/.test(key))
    return name === undefined || `the name ${JSON.stringify(name)} may have only letters, digits, _ and -`
  }),
)

export const UserFile = Schema.Struct({
  ...ProjectFile.fields,
  credentials: described(Schema.Literals(["file", "keychain"]), "Where keys are kept. Not in a project"),
  prices: described(
    Schema.Record(Schema.String, Price),
    "By model id, in US dollars for a million tokens. Not in a project",
  ),
  providers: described(ProviderEntries, "Providers of your own, by name. Not in a project"),
  modelSilenceSeconds: described(
    Schema.Finite.check(Schema.isGreaterThan(0), Schema.isLessThanOrEqualTo(86_400)),
    "How long a reply may be silent before it is retried. Not in a project",
  ),
  cacheTtl: described(
    Schema.Literals(["5m", "1h"]),
    "How long the Messages API keeps the prompt's cache. Not in a project",
  ),
})
export type SettingsFile = typeof UserFile.Type
