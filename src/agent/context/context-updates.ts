/** Keeps the model up to date by appending to the conversation, never by rewriting what it was sent. */
import { DateTime, Effect } from "effect"
import { toJson } from "../../domain/json.ts"
import { ancestors, isInside } from "../../domain/path.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { describeSkills } from "../../domain/skill-catalog.ts"
import type { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import type { StoreError } from "../../services/session-store.ts"
import { ToolRunner } from "../../services/tool-runner.ts"
import { Turn } from "../../services/turn.ts"
import { instructionsIn } from "./instructions.ts"
import { SYSTEM_PROMPT } from "./system-prompt.ts"

const PLAN_MODE =
  "Plan mode is on. Investigate, and change nothing. When you know what you would do, call propose with the plan, if you have that tool."

/** Stores the system prompt and the tools, at the first prompt and whenever the tools have changed. */
const settlePrefix = Effect.gen(function* () {
  const turn = yield* Turn
  const { redact } = yield* Redactor
  const asStored = (value: unknown): string => JSON.stringify(toJson(value, redact))
  const { prefix, withheld } = turn.transcript()
  const tools = (yield* (yield* ToolRunner).definitions).filter((tool) => !withheld.includes(asStored(tool)))
  if (JSON.stringify(prefix?.tools) === asStored(tools)) return
  yield* turn.record([{ _tag: "Prefixed", system: prefix?.system ?? SYSTEM_PROMPT, tools }])
})

/** Gives an effect that tells the model whatever it does not know yet. Each folder is read once a turn. */
export const makeBriefing: Effect.Effect<
  Effect.Effect<void, StoreError, Disk | Host | Turn>,
  StoreError,
  Redactor | Host | ToolRunner | Turn
> = Effect.gen(function* () {
  const [turn, host, { redact }] = [yield* Turn, yield* Host, yield* Redactor]
  const { session, settings, trail } = turn
  const today = DateTime.formatIsoDate(
    DateTime.setZone(yield* DateTime.now, DateTime.zoneMakeOffset(host.utcOffsetMs())),
  )
  const others = settings.directories.map((folder) => `\nYou may also work in ${folder}.`).join("")
  const instructions = new Map<string, string>()
  const sent = new Set<string>()
  yield* settlePrefix

  const readNewFolders = Effect.gen(function* () {
    const inProject = (folder: string): ReadonlyArray<string> =>
      ancestors(folder)
        .filter((above) => isInside(settings.projectRoot, above))
        .toReversed()
    for (const folder of [host.configDir, ...[session.cwd, ...trail.folders].flatMap(inProject)]) {
      if (!instructions.has(folder)) instructions.set(folder, yield* instructionsIn(folder, sent))
    }
  })

  return Effect.gen(function* () {
    yield* readNewFolders
    const { facts } = turn.transcript()
    /** An empty `text` says nothing, unless it takes back something said before. */
    const fact = (topic: string, text: string, retraction = ""): ReadonlyArray<SessionEvent> => {
      // It is compared with what was stored, so it must be as it would be stored.
      const current = redact(text).toWellFormed() || (facts.has(topic) ? retraction : undefined)
      return current === undefined || current === facts.get(topic) ? [] : [{ _tag: "Informed", topic, text: current }]
    }
    yield* turn.record([
      ...fact("place", `The working folder is ${session.cwd}, on ${host.platform}.${others}`),
      ...fact("date", `Today is ${today}.`),
      ...fact("mode", turn.policy().mode === "plan" ? PLAN_MODE : "", "Plan mode is off. You may make changes."),
      ...fact("skills", describeSkills(turn.library.skills), "No skills are available now."),
      ...[...instructions].flatMap(([folder, text]) =>
        fact(`instructions ${folder}`, text, `The instructions from ${folder} no longer apply.`),
      ),
    ])
  })
})
