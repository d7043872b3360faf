/** Slash commands: which there are, and what a prompt that names one comes to. */
import { Array as Arr, Effect } from "effect"
import type { SkillCatalog, Template } from "../../domain/catalog/skill-catalog.ts"
import { qualifiedName } from "../../domain/mcp/names.ts"
import { isBlank, type UserBlock } from "../../domain/model/message.ts"
import { type Prompt, readings } from "../../domain/prompt.ts"
import { ModelError } from "../../services/model-client.ts"
import { StoreError } from "../../services/session-store.ts"
import { type McpServer, McpServers } from "../../services/session/mcp-servers.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { fitImages } from "../context/media.ts"
import { readPrompt } from "../context/mentions.ts"
import { btw } from "./btw.ts"
import { clear } from "./clear.ts"
import { type Action, say, type SlashCommand } from "./command.ts"
import { compactNow } from "./compact.ts"
import { diff } from "./diff.ts"
import { exportSession } from "./export.ts"
import { fork } from "./fork.ts"
import { init } from "./init.ts"
import { jobs } from "./jobs.ts"
import { mcp } from "./mcp.ts"
import { permissions } from "./permissions.ts"
import { rename } from "./rename.ts"
import { review } from "./review.ts"
import { redo, undo } from "./undo.ts"
import { usage } from "./usage.ts"

/** These win over the user's own commands, as they have since the first release. This list does not grow. */
const RESERVED = [undo, redo, compactNow, usage, permissions, mcp, init, exportSession]

/** A command or a skill of the user's with one of these names wins. New commands go here. */
const BUILT_IN = [diff, review, clear, rename, btw, fork, jobs]

const templates = Effect.promise(() => import("./template.ts"))

const fromTemplates = (all: ReadonlyArray<Template>, areSkills: boolean): ReadonlyArray<SlashCommand> =>
  all
    .filter(({ isForUser }) => isForUser)
    .map((template) => ({
      name: template.name,
      description: template.description,
      hint: template.hint,
      run: (args) => Effect.flatMap(templates, ({ runTemplate }) => runTemplate(template, args, areSkills)),
    }))

/** Words fill a prompt's parameters in order, and the last takes all that are left. */
const fromServer = (server: McpServer): ReadonlyArray<SlashCommand> =>
  (server.status().connection?.prompts() ?? []).map(({ name, description, parameters }) => ({
    name: qualifiedName(server.name, name),
    description: description || `A prompt from ${server.name}`,
    hint: parameters.join(" ") || undefined,
    run: Effect.fnUntraced(function* (args) {
      const words = args.split(/\s+/).filter(Boolean)
      const valueAt = (index: number): string =>
        words.slice(index, index === parameters.length - 1 ? undefined : index + 1).join(" ")
      const given = parameters.slice(0, words.length).map((key, index) => [key, valueAt(index)] as const)
      return { tell: yield* server.use(({ prompt }) => prompt(name, Object.fromEntries(given))) }
    }),
  }))

export const commandsOf = (
  { commands, skills }: SkillCatalog,
  servers: ReadonlyArray<McpServer>,
): ReadonlyArray<SlashCommand> =>
  Arr.dedupeWith(
    [
      ...RESERVED,
      ...fromTemplates(commands, false),
      ...fromTemplates(skills, true),
      ...BUILT_IN,
      ...servers.flatMap(fromServer),
    ],
    (a, b) => a.name === b.name,
  )

/** The name and the arguments in a prompt that starts with a slash. */
const invocationIn = (prompt: Prompt): { readonly name: string; readonly args: string } | undefined => {
  if (prompt[0]?.type !== "text") return undefined
  // Zed splits the text around a mention, which belongs among the arguments as its path.
  const parts = prompt.map((block) => (block.type === "text" ? block.text : ` ${readings(block)[0]?.path ?? ""} `))
  const line = parts.reduce((all, part) => all + (/\s$/.test(all) ? part.trimStart() : part), "")
  const [, name, rest = ""] = /^\/(\S+)([^]*)$/.exec(line.trim()) ?? []
  return name === undefined ? undefined : { name, args: rest.trim() }
}

const takes = ({ hint, accepts }: SlashCommand, args: string): boolean =>
  args === "" || (hint !== undefined && (accepts?.test(args) ?? true))

/** What the model should be told for a prompt; undefined when a command has answered it already. */
export const interpret = Effect.fnUntraced(function* (
  prompt: Prompt,
): Effect.fn.Return<ReadonlyArray<UserBlock> | undefined, ModelError | StoreError, AgentServices | TurnServices> {
  const { catalog } = yield* TurnConfig
  const servers = yield* McpServers
  const typed = invocationIn(prompt)
  const command = typed && commandsOf(catalog, servers.all()).find(({ name }) => name === typed.name)
  if (!command || !takes(command, typed.args)) return yield* readPrompt(prompt)

  const action = yield* Effect.catch(command.run(typed.args), (error): Effect.Effect<Action, ModelError | StoreError> =>
    error instanceof ModelError || error instanceof StoreError
      ? Effect.fail(error)
      : Effect.succeed({ say: error.message }),
  )
  if ("say" in action) return yield* Effect.as(say(action.say), undefined)
  const attachments = prompt.filter((block) => block.type !== "text")
  return [
    ...(yield* fitImages(action.tell)),
    ...(attachments.length > 0 || action.tell.every(isBlank) ? yield* readPrompt(attachments) : []),
  ]
})
