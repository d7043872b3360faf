/** The commands and skills that a user has written. */

export interface CommandInfo {
  /** Without the slash. */
  readonly name: string
  readonly description: string
  /** What may follow the name. A command without one takes nothing. */
  readonly hint?: string
}

export interface Template extends CommandInfo {
  readonly path: string
  readonly body: string
}

export interface SkillCatalog {
  readonly commands: ReadonlyArray<Template>
  readonly skills: ReadonlyArray<Template>
  /** One for each file that was skipped. */
  readonly warnings: ReadonlyArray<string>
}

export const expand = (body: string, args: string): string =>
  body.includes("$ARGUMENTS") ? body.replaceAll("$ARGUMENTS", () => args) : [body, args].filter(Boolean).join("\n\n")

/** What the model is told: enough to know when to read a skill, and no more. */
export const describeSkills = (skills: ReadonlyArray<Template>): string =>
  skills.length === 0
    ? ""
    : [
        "These skills are available. When one fits the task, read its file first and follow it.",
        ...skills.map(({ name, description, path }) => `- ${name} (${path}): ${description}`),
      ].join("\n")
