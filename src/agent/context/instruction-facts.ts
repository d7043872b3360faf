/** The instructions that bear on a turn so far. Each folder's are read once a turn, and the user is told what is left out. */
import { Effect } from "effect"
import { dirname } from "../../domain/path.ts"
import type { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import type { StoreError } from "../../services/session-store.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { Warnings } from "../../services/session/warnings.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import type { Fact } from "./fact.ts"
import { instructionFolders, placeAt } from "./instruction-places.ts"
import { type Given, type Instructions, instructionsIn, type ScopedRule } from "./instructions.ts"

const TOPIC = "instructions "

export const makeInstructionFacts = (): Effect.Effect<ReadonlyArray<Fact>, StoreError, Disk | Host | TurnServices> => {
  const given: Given = { paths: new Set(), texts: new Set() }
  /** By the folder, or by the path of a rule that has joined. */
  const texts = new Map<string, string>()
  const waiting = new Set<ScopedRule>()

  const take = Effect.fnUntraced(function* (source: string, { text, problems, scopedRules }: Instructions) {
    texts.set(source, text)
    for (const rule of scopedRules) waiting.add(rule)
    yield* Effect.forEach(problems, (yield* Warnings).once)
  })

  return Effect.gen(function* () {
    const { cwd } = yield* CurrentSession
    const { projectRoot } = (yield* TurnConfig).settings
    const { facts } = (yield* Conversation).transcript()
    const touched = (yield* Journal).state().turn?.paths ?? []
    const told = [...facts.keys()].filter((topic) => topic.startsWith(TOPIC)).map((topic) => topic.slice(TOPIC.length))

    for (const folder of instructionFolders(yield* Host, projectRoot, [...new Set([cwd, ...touched.map(dirname)])])) {
      if (texts.has(folder)) continue
      const place = yield* placeAt(folder, projectRoot)
      yield* take(folder, yield* instructionsIn(place, yield* (yield* Permissions).policy, given))
      // A rule that joined in an earlier turn is taken back, unless it is read again below.
      for (const path of told)
        if (place.rules && path.startsWith(`${place.rules}/`) && !texts.has(path)) texts.set(path, "")
    }
    for (const rule of waiting) {
      if (!told.includes(rule.path) && !touched.some(rule.covers)) continue
      waiting.delete(rule)
      yield* take(rule.path, yield* rule.read)
    }
    return Array.from(texts, ([source, text]) => ({
      topic: TOPIC + source,
      text,
      retraction: `The instructions from ${source} no longer apply.`,
    }))
  })
}
