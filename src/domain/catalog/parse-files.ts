/** What the file of a command, a skill or an agent says. Each key is honoured, or else is listed in what it gives. */
import { Predicate, Result } from "effect"
import { ourToolName } from "../claude-tools.ts"
import { type Entry, parseDocument } from "../markdown/front-matter.ts"
import { parseRule } from "../permissions/rules.ts"
import { Effort } from "../session/options.ts"
import { inert, oneLine } from "../text.ts"
import type { Agent, CatalogFile, Template, ToolChoice } from "./skill-catalog.ts"
import { hasBlanks } from "./template.ts"

const MAX_DESCRIPTION_CHARS = 1024
const MAX_NAME_CHARS = 100

/** The keys that do something in Claude Code. Any other is only a note of the author's. */
const EFFECTIVE =
  /^(allowedtools|disallowedtools|tools|model|effort|context|agent|hooks|paths|shell|permissionmode|maxturns|mcpservers|memory|background|isolation|initialprompt)$/

const SUBAGENT_TOOLS = new Set(["read", "edit", "write", "grep", "glob", "bash", "job", "fetch"])

const plain = (key: string): string => key.toLowerCase().replace(/[-_]/g, "").replace("invokable", "invocable")

const textOf = (value: unknown): string => {
  if (Array.isArray(value)) return value.map(textOf).join(", ")
  if (Predicate.isObject(value)) return textOf(Object.entries(value).map(([key, one]) => `${key}: ${textOf(one)}`))
  return Predicate.isString(value) ? value.trim() : (JSON.stringify(value ?? undefined) ?? "")
}

/** Front matter whose keys are ticked off as they are honoured. `user-invocable` and `userInvocable` are one key. */
const keysOf = (entries: ReadonlyArray<Entry>) => {
  const left = new Map(entries.map((entry) => [plain(entry.key), entry]))
  const take = (key: string): Entry | undefined => {
    const entry = left.get(plain(key))
    left.delete(plain(key))
    return entry
  }
  return {
    take,
    text: (key: string): string => textOf(take(key)?.value),
    /** Takes it only if it has a value that is honoured. */
    oneOf: <Value extends string>(key: string, values: ReadonlyArray<Value>): Value | undefined => {
      const found = values.find((value) => value === textOf(left.get(plain(key))?.value).toLowerCase())
      if (found) take(key)
      return found
    },
    flag: (key: string, otherwise: boolean): Result.Result<boolean, string> => {
      const entry = take(key)
      const value = textOf(entry?.value)
      if (!entry || value === "") return Result.succeed(otherwise)
      if (/^(true|yes|on|1|false|no|off|0)$/i.test(value)) return Result.succeed(/^(true|yes|on|1)$/i.test(value))
      return Result.fail(`line ${entry.line} must set ${entry.key} to true or false`)
    },
    rest: (more: ReadonlyArray<string>): Pick<CatalogFile, "unsupported" | "ignored"> => {
      const keys = [...left.values()].filter(({ value }) => !/^(false)?$/.test(textOf(value))).map(({ key }) => key)
      return {
        unsupported: [...keys.filter((key) => EFFECTIVE.test(plain(key))), ...new Set(more)],
        ignored: keys.filter((key) => !EFFECTIVE.test(plain(key))),
      }
    },
  }
}

/** Commas or spaces part them, but not inside `Bash(git add *)`. */
const itemsOf = (text: string): ReadonlyArray<string> =>
  text.match(/[^\s,;()"'[\]]+(?: ?\((?:[^()]|\([^()]*\))*\))?/g) ?? []

const asName = (text: string): string => oneLine(inert(text), MAX_NAME_CHARS).replace(/[\s/]+/g, "-")

const firstLine = (body: string): string => oneLine(body.split("\n", 1).join().replace(/^#+/, ""), 100)

const pluginPaths = (body: string): ReadonlyArray<string> =>
  Array.from(body.matchAll(/\$\{?(CLAUDE_PLUGIN_\w+)/g), ([, name]) => `$${name}`)

const NO_FRONT_MATTER = "it has no description, which belongs in front matter that starts on line 1"

export const parseTemplate = (
  text: string,
  path: string,
  fallbackName: string,
  isSkill: boolean,
): Result.Result<Template, string> =>
  Result.gen(function* () {
    const { entries, body } = yield* parseDocument(text)
    if (!body) return yield* Result.fail(`it has no text after line ${text.trimEnd().split("\n").length}`)
    if (isSkill && entries.length === 0) return yield* Result.fail(NO_FRONT_MATTER)
    const keys = keysOf(entries)
    const description = [keys.text("description") || firstLine(body), keys.text("when_to_use")].join(" ")
    const names = keys.take("arguments")?.value
    const argumentNames = [names].flat().filter(Predicate.isString).flatMap(itemsOf)
    const name = asName((isSkill && keys.text("name")) || fallbackName)
    keys.oneOf("model", ["inherit"])
    keys.oneOf("shell", ["bash"])
    return {
      name,
      path,
      body,
      argumentNames,
      description: oneLine(description, MAX_DESCRIPTION_CHARS) || name,
      hint: keys.text("argument-hint") || argumentNames.join(" ") || "arguments",
      isForModel: !(yield* keys.flag("disable-model-invocation", false)),
      isForUser: yield* keys.flag("user-invocable", true),
      hasBlanks: hasBlanks(body),
      runsIn: keys.oneOf("context", ["fork"]) && keys.text("agent"),
      ...keys.rest(pluginPaths(body)),
    }
  })

/** One that is not known keeps its name, since an embedder may have such a tool. */
const choiceOf = (item: string): ToolChoice => {
  const name = item.replace(/ ?\(.*/s, "").toLowerCase()
  const rule = item.includes("(") && !/\(\s*\*?\s*\)$/.test(item) ? item : undefined
  // A model uses a skill by reading its file.
  const ours = name === "skill" ? "read" : ourToolName(name)
  return { name: SUBAGENT_TOOLS.has(ours) ? ours : name, ...(rule && { rule }) }
}

const isKnown = ({ name }: ToolChoice): boolean => SUBAGENT_TOOLS.has(name) || /^(mcp__|\*$)/.test(name)

const isUnusable = ({ rule }: ToolChoice): boolean => rule !== undefined && !parseRule(rule, "/", "/")

export const parseAgent = (
  text: string,
  path: string,
  fallbackName: string,
  isProjects: boolean,
): Result.Result<Agent, string> =>
  Result.gen(function* () {
    const { entries, body } = yield* parseDocument(text)
    const keys = keysOf(entries)
    const description = keys.text("description").replaceAll("\\n", " ")
    if (!description) return yield* Result.fail(NO_FRONT_MATTER)
    const given = (keys.take("tools") ?? keys.take("allowed-tools"))?.value
    // Some agents' files switch tools off in a table: `write: false`.
    const table = Predicate.isObject(given) ? Object.entries(given) : undefined
    const isAll = table !== undefined || (!Array.isArray(given) && /^(|all|all tools|inherit)$/i.test(textOf(given)))
    const items = isAll ? undefined : itemsOf(textOf(given))
    const switchedOff = (table ?? []).flatMap(([name, isOn]) => (isOn === false ? [name] : []))
    const missing = (items ?? []).filter((item) => !isKnown(choiceOf(item)) || isUnusable(choiceOf(item)))
    const [brief = ""] = description.split(/(?:Examples?:\s*(?:- )?)?<example>/i, 1)
    const model = keys.text("model")
    // Some agents' files give a model by the name that a menu shows.
    const isNoId = /\s/.test(model)
    return {
      name: asName(keys.text("name") || fallbackName),
      description: oneLine(brief.trim() || description, MAX_DESCRIPTION_CHARS),
      path,
      body: body || description,
      isProjects,
      tools: items?.map(choiceOf).filter((choice) => !isUnusable(choice)),
      // A pattern that cannot be judged takes its whole tool away.
      disallowedTools: [...itemsOf(keys.text("disallowedTools")), ...switchedOff]
        .filter((item) => !/^skill\b/i.test(item))
        .map(choiceOf)
        .map((choice) => (isUnusable(choice) ? { name: choice.name } : choice)),
      onlyReads: keys.oneOf("permissionMode", ["plan"]) !== undefined,
      model: isNoId || /^(|inherit|default)$/i.test(model) ? undefined : model,
      effort: keys.oneOf("effort", Effort.literals),
      skills: itemsOf(keys.text("skills")),
      ...keys.rest([
        ...missing.map((item) => `the tool ${oneLine(item, 60)}`),
        ...(isNoId ? [`the model "${oneLine(model, 60)}"`] : []),
        ...pluginPaths(body),
      ]),
    }
  })
