/** Claude Code's names for our tools. Permission rules, hooks and agent files are all written in them. */
export interface ClaudeTool {
  /** The first is what hooks are told. A hook's matcher may give any. */
  readonly names: readonly [string, ...ReadonlyArray<string>]
  /** Its other tools whose work ours does too. Only rules and agent files go by these. */
  readonly related?: ReadonlyArray<string>
  /** Our names for the fields, and theirs. */
  readonly fields?: Readonly<Record<string, string>>
}

const FILE = { path: "file_path" }

/** By our name. */
export const CLAUDE_TOOLS: ReadonlyMap<string, ClaudeTool> = new Map<string, ClaudeTool>([
  ["read", { names: ["Read"], related: ["NotebookRead"], fields: FILE }],
  ["edit", { names: ["Edit"], related: ["MultiEdit"], fields: FILE }],
  ["write", { names: ["Write"], fields: FILE }],
  ["grep", { names: ["Grep"], fields: { ignore_case: "-i", context: "-C" } }],
  ["glob", { names: ["Glob"], related: ["LS"] }],
  ["bash", { names: ["Bash"], fields: { timeout_ms: "timeout", background: "run_in_background" } }],
  [
    "job",
    { names: ["BashOutput", "TaskOutput"], related: ["KillShell", "KillBash", "TaskStop"], fields: { id: "bash_id" } },
  ],
  ["fetch", { names: ["WebFetch"] }],
  ["plan", { names: ["TodoWrite"], fields: { entries: "todos" } }],
  ["propose", { names: ["ExitPlanMode"] }],
  ["ask", { names: ["AskUserQuestion"] }],
  ["task", { names: ["Task", "Agent"], fields: { agent: "subagent_type" } }],
])

/** Ours for a name in lower case. One that is not Claude Code's stays as it is. */
export const ourToolName = (name: string): string => {
  for (const [ours, { names, related = [] }] of CLAUDE_TOOLS)
    if ([...names, ...related].some((theirs) => theirs.toLowerCase() === name)) return ours
  return name
}
