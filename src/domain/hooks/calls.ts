/** Calls and their results as hooks expect them, which is in Claude Code's names. */
import { Predicate, Record as Rec } from "effect"
import { CLAUDE_TOOLS, type ClaudeTool } from "../claude-tools.ts"

type Fields = Readonly<Record<string, unknown>>

const editsIn = ({ edits }: Fields): ReadonlyArray<Fields> =>
  Array.isArray(edits) ? edits.filter(Predicate.isObject) : []

const translationOf = (tool: string, input: Fields): ClaudeTool => {
  // What is typed into a job can be a command, and must not get past a hook that guards commands.
  if (tool === "job" && Predicate.isString(input.input)) return { names: ["Bash"], fields: { input: "command" } }
  const known: ClaudeTool = CLAUDE_TOOLS.get(tool) ?? { names: [tool] }
  return tool === "edit" && editsIn(input).length > 0 ? { ...known, names: ["Edit", "MultiEdit"] } : known
}

export interface HookCall {
  readonly name: string
  /** All that a matcher may know it by, our own name included. */
  readonly names: ReadonlyArray<string>
  readonly input: Fields
  /** The call's input, with a hook's changes laid over it. */
  readonly withChanges: (changes: Fields) => Fields
}

/** `resolve` makes a path absolute, as hooks take for granted that it is. */
export const hookCall = (tool: string, given: unknown, resolve: (path: string) => string): HookCall => {
  const own = Predicate.isObject(given) ? given : {}
  const { names, fields = {} } = translationOf(tool, own)
  const rename = (input: Fields, by: ReadonlyMap<string, string>): Fields =>
    Rec.mapKeys(input, (key) => by.get(key) ?? key)
  const theirs = new Map(Object.entries(fields))
  const ours = new Map([...theirs].map(([from, to]) => [to, from]))
  const path = CLAUDE_TOOLS.has(tool) && Predicate.isString(own.path) ? { path: resolve(own.path) } : {}
  // A hook that checks the one new_string so sees all of several edits.
  const edits = tool === "edit" ? editsIn(own) : []
  const joined = (key: string): Fields => (edits.length > 0 ? { [key]: edits.map((edit) => edit[key]).join("\n") } : {})
  const input = rename({ ...own, ...path, ...joined("old_string"), ...joined("new_string") }, theirs)
  return {
    name: names[0],
    names: [...names, tool],
    input,
    withChanges: (changes) => {
      const changed = Rec.filter(changes, (value, key) => JSON.stringify(value) !== JSON.stringify(input[key]))
      return { ...own, ...rename(changed, ours) }
    },
  }
}

export const hookResponse = ({ name, input }: HookCall, text: string): unknown => {
  const filePath = input.file_path
  if (name === "Bash") return { stdout: text, stderr: "", interrupted: false }
  if (name === "Read") return { type: "text", file: { filePath, content: text } }
  return name === "Edit" || name === "Write" ? { filePath, success: true } : text
}
