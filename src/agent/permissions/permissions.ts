/** Applies the policy to a call, and asks the user where it says to. Anything but a yes is a no. */
import { Effect } from "effect"
import { decide } from "../../domain/permissions/policy.ts"
import type { Need } from "../../domain/permissions/rules.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { oneLine } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import type { Choice, FrontEnd, PermissionQuestion } from "../../services/front-end.ts"
import type { StoreError } from "../../services/session-store.ts"
import { ToolError } from "../../services/tool-error.ts"
import { type SessionParts, Turn } from "../../services/turn.ts"

export const ALLOW: Choice = { id: "allow", name: "Allow", kind: "allow_once" }
export const REJECT: Choice = { id: "reject", name: "Reject", kind: "reject_once" }

/** The need to read or edit one file. */
export const fileNeed = (access: "Read" | "Edit", path: string): Effect.Effect<Need, never, Disk> =>
  Disk.use((disk) => Effect.map(disk.realPath(path), (real) => ({ _tag: access, path, real })))

/** The choice that the user made, if it was one of those offered. */
export const putQuestion = (
  { audience }: SessionParts,
  prompter: FrontEnd,
  question: PermissionQuestion,
): Effect.Effect<Choice | undefined> =>
  audience.poll(prompter, ({ choose }) =>
    choose?.(question).pipe(Effect.map((chosen) => question.choices.find(({ id }) => id === chosen))),
  )

/** Fails if the policy refuses the needs outright. */
export const refuseIfDenied = Effect.fnUntraced(function* (needs: ReadonlyArray<Need>) {
  const decision = decide(needs, (yield* Turn).policy())
  return decision._tag === "Deny" ? yield* new ToolError({ message: `Not allowed: ${decision.why}.` }) : decision
})

/** Every rule is named. Only one that repeats a whole command is this long, and the question shows that command. */
const MAX_RULE_CHARS = 120

const choicesFor = (always: ReadonlyArray<string> | undefined): ReadonlyArray<Choice> => {
  if (always === undefined) return [ALLOW, REJECT]
  const what = `${always.map((rule) => oneLine(rule, MAX_RULE_CHARS)).join(", ")} in this session`
  return [
    ALLOW,
    { id: "allow_always", name: `Always allow ${what}`, kind: "allow_always" },
    REJECT,
    { id: "reject_always", name: `Always reject ${what}`, kind: "reject_always" },
  ]
}

export const authorise = Effect.fnUntraced(function* (
  needs: ReadonlyArray<Need>,
  subject: Omit<PermissionQuestion, "choices">,
): Effect.fn.Return<void, ToolError | StoreError, Turn> {
  const { session, prompter, record } = yield* Turn
  const ask = Effect.gen(function* () {
    // The answer to an earlier question may have settled this one.
    const decision = yield* refuseIfDenied(needs)
    if (decision._tag === "Allow") return
    const choice = yield* putQuestion(session, prompter, { ...subject, choices: choicesFor(decision.always) })
    const verdict = choice?.kind.startsWith("allow") ? "allow" : "deny"
    if (choice?.kind.endsWith("always")) {
      yield* record((decision.always ?? []).map((rule): SessionEvent => ({ _tag: "Remembered", verdict, rule })))
    }
    if (verdict === "deny") {
      const why = choice ? "the user rejected this call" : "this call needs the user's permission, and none was given"
      return yield* new ToolError({ message: `Not run: ${why}.` })
    }
    // The mode may have changed while the question was open.
    yield* refuseIfDenied(needs)
  })
  if ((yield* refuseIfDenied(needs))._tag === "Ask") yield* session.asking.withPermit(ask)
})
