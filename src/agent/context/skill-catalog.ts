/** Finds the user's commands and skills. Of two with one name, the project's wins over the home folder's. */
import { Array as Arr, Effect, Result } from "effect"
import { basename, dirname, join, relative } from "../../domain/path.ts"
import { whyWithheld } from "../../domain/permissions/policy.ts"
import type { SkillCatalog, Template } from "../../domain/skill-catalog.ts"
import { oneLine } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { Warnings } from "../../services/session/warnings.ts"
import type { Conversation } from "../../services/turn/conversation.ts"
import type { TurnConfig } from "../../services/turn/turn-config.ts"
import { fileNeed } from "../permissions/file-access.ts"
import { readUserText } from "./user-text.ts"

const MAX_DEPTH = 3
const MAX_DESCRIPTION_CHARS = 1024

const parser = Effect.promise(() => import("../../domain/front-matter.ts"))

const markdownBelow = Effect.fnUntraced(function* (
  folder: string,
  depth: number,
): Effect.fn.Return<ReadonlyArray<string>, never, Disk> {
  const found: Array<string> = []
  for (const name of yield* (yield* Disk).list(folder)) {
    if (name.startsWith(".")) continue
    if (/\.md$/i.test(name)) found.push(join(folder, name))
    else if (depth < MAX_DEPTH) found.push(...(yield* markdownBelow(join(folder, name), depth + 1)))
  }
  return found
})

const readTemplate = Effect.fnUntraced(function* (path: string, fallbackName: string, isSkill: boolean) {
  // A cloned project must not be able to link any file it likes into a prompt.
  if (!/\.md$/i.test(yield* (yield* Disk).realPath(path)))
    return yield* Effect.fail("it links to a file that is not Markdown")
  const text = yield* Effect.mapError(readUserText(path), ({ message }) => message)
  if (text === undefined) return yield* Effect.fail("it is not a text file")
  const { fields, body } = yield* Effect.fromResult((yield* parser).parseDocument(text))
  const description =
    fields.get("description") || (isSkill ? "" : oneLine(body.split("\n", 1).join().replace(/^#+/, ""), 100))
  if (!description || !body) return yield* Effect.fail(body ? "it has no description" : "it has no text")
  const name = ((isSkill && fields.get("name")) || fallbackName).replace(/[\s/]+/g, "-")
  return {
    name,
    path,
    body,
    description: oneLine(description, MAX_DESCRIPTION_CHARS),
    hint: fields.get("argument-hint") || "arguments",
  }
})

export const loadSkillCatalog = Effect.fnUntraced(function* (
  cwd: string,
  projectRoot: string,
): Effect.fn.Return<SkillCatalog, never, Disk | Host> {
  const disk = yield* Disk
  const host = yield* Host
  const places = [...new Set([cwd, projectRoot, host.home])]
  const inEach = (...names: ReadonlyArray<string>): ReadonlyArray<string> =>
    places.flatMap((place) => names.map((name) => join(place, name)))
  const warnings: Array<string> = []
  const commands: Array<Template> = []
  const skills: Array<Template> = []

  const add = Effect.fnUntraced(function* (list: Array<Template>, path: string, name: string) {
    const read = yield* Effect.result(readTemplate(path, name, list === skills))
    if (Result.isSuccess(read)) list.push(read.success)
    else warnings.push(`${path} was skipped: ${read.failure.replace(/\.$/, "")}.`)
  })

  for (const folder of [...inEach(".tandem/commands", ".claude/commands"), join(host.configDir, "commands")]) {
    for (const path of yield* markdownBelow(folder, 0))
      yield* add(commands, path, relative(folder, path).slice(0, -".md".length).replaceAll("/", ":"))
  }
  for (const folder of inEach(".agents/skills", ".claude/skills")) {
    for (const name of yield* disk.list(folder)) {
      const path = join(folder, name, "SKILL.md")
      if (yield* disk.stat(path)) yield* add(skills, path, basename(dirname(path)))
    }
  }
  const distinct = (list: ReadonlyArray<Template>): ReadonlyArray<Template> =>
    Arr.dedupeWith(list, (a, b) => a.name === b.name)
  return { commands: distinct(commands), skills: distinct(skills), warnings }
})

/** A command or a skill that is a link must not bring in a file that the rules for `read` hold back. */
export const lessWithheldLinks = Effect.fnUntraced(function* (
  catalog: SkillCatalog,
): Effect.fn.Return<SkillCatalog, StoreError, Conversation | Disk | Permissions | TurnConfig | Warnings> {
  const permissions = yield* Permissions
  const warnings = yield* Warnings
  const isUsable = Effect.fnUntraced(function* ({ path }: Template) {
    const need = yield* fileNeed("Read", path)
    const why = need.real === path ? undefined : whyWithheld(need, yield* permissions.policy)
    if (why) yield* warnings.once(`${path} was skipped: ${why}.`)
    return why === undefined
  })
  return {
    ...catalog,
    commands: yield* Effect.filter(catalog.commands, isUsable),
    skills: yield* Effect.filter(catalog.skills, isUsable),
  }
})
