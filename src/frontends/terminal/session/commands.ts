/** The slash commands that the client answers by itself. Any other goes to the agent. */
import { Effect } from "effect"
import type { ClientError } from "../../../acp/client.ts"
import type { AvailableCommand, ConfigOption } from "../../../acp/v1/wire.ts"
import { hang, label, padded, spaced, wrap } from "../drawing/layout.ts"
import { optionIn } from "../drawing/status.ts"
import { accent, bold, dim, type Lines } from "../drawing/style.ts"
import { allSessions, pickSession } from "../picker.ts"
import type { Destination, JoinedSession } from "./joined-session.ts"

interface ClientCommand extends AvailableCommand {
  readonly run: (session: JoinedSession, argument: string) => Effect.Effect<Destination | void, ClientError>
}

const setOption = (
  session: JoinedSession,
  configId: ConfigOption["id"],
  value: string,
): Effect.Effect<void, ClientError> =>
  Effect.asVoid(session.client.call("session/set_config_option", { sessionId: session.sessionId, configId, value }))

/** The cycle leaves out `bypassPermissions`, so that a stray key cannot turn the questions off. */
export const nextMode = (session: JoinedSession): Effect.Effect<void, ClientError> => {
  const mode = optionIn(session.view(), "mode")
  const cycle = mode?.options.map(({ value }) => value).filter((value) => value !== "bypassPermissions") ?? []
  const next = cycle[(cycle.indexOf(mode?.currentValue ?? "") + 1) % cycle.length]
  return next === undefined ? Effect.void : setOption(session, "mode", next)
}

const optionCommand = (name: ConfigOption["id"], description: string): ClientCommand => ({
  name,
  description,
  input: { hint: "name" },
  run: Effect.fnUntraced(function* (session, argument) {
    const option = optionIn(session.view(), name)
    if (option === undefined) return session.ui.tell("warning", `This session has no choice of ${name}.`)
    const entries = option.options.map((choice) => ({ ...choice, detail: dim(label(choice.description ?? "")) }))
    const value = argument
      ? entries.find((entry) => [entry.value, entry.name].some((word) => word.toLowerCase() === argument.toLowerCase()))
          ?.value
      : yield* session.ui.pick({ title: option.name, entries, initial: option.currentValue, searchable: true })
    if (value !== undefined) return yield* setOption(session, name, value)
    // The agent takes a model that it does not list, if it knows the provider.
    if (name === "model" && argument.includes("/")) return yield* setOption(session, name, argument)
    const known = entries.map((entry) => entry.value).join(", ")
    if (argument) session.ui.tell("warning", `There is no ${name} "${argument}". Choose from: ${known}.`)
  }),
})

/** Leaving would end a turn that was started here. */
const whenIdle = (run: ClientCommand["run"]): ClientCommand["run"] =>
  Effect.fnUntraced(function* (session, argument) {
    yield* session.untilAnswered
    if (session.isPrompting())
      return session.ui.tell("warning", "Your turn is still running. Wait for it, or stop it with Esc.")
    return yield* run(session, argument)
  })

const KEYS = [
  ["Enter", "Send; during a turn, steer it"],
  ["Ctrl-J", "New line; also Shift-Enter, or \\ and Enter"],
  ["↑ ↓", "Earlier prompts"],
  ["Ctrl-R", "Search earlier prompts"],
  ["Ctrl-G", "Write the draft in your editor"],
  ["Tab", "Complete a command or a path"],
  ["@", "Attach a file; @a.ts:10-20 for some lines"],
  ["Ctrl-V", "Attach the clipboard's image"],
  ["!", "Run a command as your own"],
  ["Shift-Tab", "Next mode"],
  ["Esc", "Stop the turn"],
  ["Esc Esc", "Rewind to an earlier prompt, or fork from it"],
  ["Ctrl-O", "Show the latest output or thought in full"],
  ["Ctrl-C", "Clear the draft, or stop your turn; twice to leave"],
  ["Ctrl-D", "Leave"],
] as const

const NAME_COLUMNS = 13

const table = (title: string, rows: ReadonlyArray<readonly [string, string]>, width: number): Lines => [
  `  ${bold(title)}`,
  ...rows.flatMap(([name, text]) => {
    const first = `  ${accent(padded(name, NAME_COLUMNS))} `
    return hang(first, wrap(text, width - 3 - Math.max(NAME_COLUMNS, name.length)))
  }),
]

const COMMANDS: ReadonlyArray<ClientCommand> = [
  {
    name: "help",
    description: "List the commands and keys",
    run: ({ ui, view }) => {
      const rows = allCommands(view().commands).map(({ name, description }) => [`/${name}`, description] as const)
      return Effect.sync(() =>
        ui.print((width) => spaced([table("Commands", rows, width), table("Keys", KEYS, width)])),
      )
    },
  },
  optionCommand("mode", "Choose what needs your approval"),
  optionCommand("model", "Choose the model"),
  optionCommand("effort", "Choose how hard the model thinks"),
  {
    name: "sessions",
    description: "Open another session",
    run: whenIdle(
      Effect.fnUntraced(function* ({ client, ui, sessionId }) {
        const others = (yield* allSessions(client)).filter((other) => other.sessionId !== sessionId)
        return others.length > 0 ? yield* pickSession(ui, others) : ui.tell("info", "There is no other session.")
      }),
    ),
  },
  { name: "new", description: "Start a new session in this folder", run: whenIdle(() => Effect.succeed("new")) },
  { name: "login", description: "Store an API key", run: ({ logIn }) => logIn },
  { name: "quit", description: "Leave; the session is kept", run: () => Effect.succeed("quit") },
]

const commandNamed = (name: string): ClientCommand | undefined =>
  COMMANDS.find((command) => command.name === (name === "exit" ? "quit" : name))

/** "/new is a route that I need" only looks like a command. */
export const commandIn = (text: string): ((session: JoinedSession) => ReturnType<ClientCommand["run"]>) | undefined => {
  const [, name = "", argument = ""] = /^\/(\S+)\s*(.*)$/s.exec(text.trimEnd()) ?? []
  const command = commandNamed(name)
  return command && (command.input || !argument) ? (session) => command.run(session, argument) : undefined
}

/** The client's commands and the agent's, fit to show. */
export const allCommands = (fromAgent: ReadonlyArray<AvailableCommand>): ReadonlyArray<AvailableCommand> =>
  [...COMMANDS, ...fromAgent.filter(({ name }) => !commandNamed(name))].map(({ name, description, input }) => ({
    name: label(name),
    description: label(input ? `${description} [${input.hint}]` : description),
  }))
