/**
 * Runs a user's command or skill. Its shell lines and its mentions are calls like the model's own, so they have cards,
 * obey the rules and can be undone. What they give is only ever text.
 */
import { Effect } from "effect"
import type { Template } from "../../domain/catalog/skill-catalog.ts"
import { fill, type Filled } from "../../domain/catalog/template.ts"
import { MAX_COMMAND_MENTIONS } from "../../domain/limits.ts"
import { textBlock } from "../../domain/model/message.ts"
import { absolute, dirname } from "../../domain/path.ts"
import { randomHex } from "../../domain/random.ts"
import { oneLine } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { ToolReturn } from "../../services/tool-runner.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { quotable } from "../context/fact.ts"
import { contextWindow } from "../model/context-size.ts"
import { runCalls } from "../turn/calls.ts"
import type { Action } from "./command.ts"

/** One call at a time, since in a batch the user's "no" to one would cancel the rest. */
const call = Effect.fnUntraced(function* (name: string, input: Readonly<Record<string, string>>) {
  const id = `command_${yield* randomHex(12)}`
  const [ended] = yield* runCalls({ calls: [{ type: "tool_use", id, name, input }], window: yield* contextWindow })
  const last = (yield* Journal).events.findLast((event) => event._tag === "CallEnded" && event.id === id)
  return { text: quotable(ended?.text ?? ""), failed: last?._tag !== "CallEnded" || last.failed }
})

const outputOf = Effect.fnUntraced(function* (command: string) {
  const { text, failed } = yield* call("bash", { command })
  return failed ? `[\`${oneLine(command, 200)}\` did not succeed: ${text.trim()}]` : text.trimEnd()
})

/** A word that names no file, such as `@alice`, stays a word. */
const existing = Effect.fnUntraced(function* (mentions: Filled["mentions"], folders: ReadonlyArray<string>) {
  const disk = yield* Disk
  const { home } = yield* Host
  const found = new Map<string, boolean>()
  for (const spellings of mentions) {
    for (const path of spellings.flatMap((name) => folders.map((folder) => absolute(name, folder, home)))) {
      const info = yield* disk.stat(path)
      if (!info) continue
      found.set(path, info.type === "file" && !/\.(png|jpe?g|gif|webp|pdf)$/i.test(path))
      break
    }
  }
  return [...found].map(([path, isText], index) => ({ path, isAttached: isText && index < MAX_COMMAND_MENTIONS }))
})

const attachment = Effect.fnUntraced(function* (path: string) {
  const { text, failed } = yield* call("read", { path })
  return failed
    ? `[${path} was left out. ${text}]`
    : `<attachment path=${JSON.stringify(path)}>\n${text}\n</attachment>`
})

export const runTemplate = Effect.fnUntraced(function* (
  template: Template,
  args: string,
  isSkill: boolean,
): ToolReturn<Action> {
  const { id, cwd } = yield* CurrentSession
  const { projectRoot } = (yield* TurnConfig).settings
  const { options } = (yield* Journal).state()
  const { name, body, argumentNames, runsIn } = template
  const folder = dirname(template.path)
  const variables = new Map([
    ["CLAUDE_SKILL_DIR", folder],
    ["CLAUDE_PROJECT_DIR", projectRoot],
    ["CLAUDE_SESSION_ID", id],
    ["CLAUDE_EFFORT", options.effort],
  ])
  const { parts, mentions } = fill(body, { args, argumentNames, variables })

  let text = isSkill ? `Follow this skill. Its files are in ${folder}.\n\n` : ""
  for (const part of parts) text += part._tag === "Text" ? part.text : yield* outputOf(part.line)
  const texts = [text]
  for (const { path, isAttached } of yield* existing(mentions, [cwd, projectRoot, folder]))
    texts.push(isAttached ? yield* attachment(path) : `<mention path=${JSON.stringify(path)}/>`)
  if (runsIn === undefined) return { tell: texts.map(textBlock) }

  const result = yield* call("task", { description: `/${name}`, prompt: texts.join("\n\n"), agent: runsIn })
  const typed = `/${name} ${args}`.trim()
  return { tell: [textBlock(`I ran ${typed} in a subagent. Tell me what came of it:\n\n${result.text}`)] }
})
