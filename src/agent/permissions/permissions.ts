/** Applies the policy to a call, and asks the user where it says to. Anything but a yes is a no. */
import { Effect, Layer } from "effect"
import { decide, type Policy } from "../../domain/permissions/policy.ts"
import { type Need, parseRule, type Rule } from "../../domain/permissions/rules.ts"
import type { SessionEvent, Verdict } from "../../domain/session/events.ts"
import { oneLine } from "../../domain/text.ts"
import type { Choice, PermissionQuestion } from "../../services/front-end.ts"
import { Host } from "../../services/host.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"
import { Journal } from "../../services/session/journal.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { ToolError } from "../../services/tool-error.ts"
import { record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { ALLOW, putQuestion, REJECT } from "./questions.ts"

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

const make = Effect.gen(function* () {
  const frontEnds = yield* FrontEnds
  const { home } = yield* Host
  const journal = yield* Journal

  const policy = TurnConfig.useSync(({ prompter, settings, folders }): Policy => {
    const { options, remembered } = journal.state()
    const rules = (verdict: Verdict): ReadonlyArray<Rule> => [
      ...settings[verdict],
      ...remembered
        .filter((entry) => entry.verdict === verdict)
        .flatMap(({ rule }) => parseRule(rule, folders.roots[0] ?? "/", home) ?? []),
    ]
    const all = { allow: rules("allow"), ask: rules("ask"), deny: rules("deny") }
    return { ...folders, mode: options.mode, unattended: prompter.unattended, rules: all }
  })

  const refuseIfDenied = Effect.fnUntraced(function* (needs: ReadonlyArray<Need>) {
    const decision = decide(needs, yield* policy)
    return decision._tag === "Deny" ? yield* new ToolError({ message: `Not allowed: ${decision.why}.` }) : decision
  })

  const ask = Effect.fnUntraced(function* (needs: ReadonlyArray<Need>, subject: Omit<PermissionQuestion, "choices">) {
    // The answer to an earlier question may have settled this one.
    const decision = yield* refuseIfDenied(needs)
    if (decision._tag === "Allow") return
    const { prompter } = yield* TurnConfig
    const choice = yield* putQuestion(frontEnds, prompter, { ...subject, choices: choicesFor(decision.always) })
    const verdict = choice?.kind.startsWith("allow") ? "allow" : "deny"
    if (choice?.kind.endsWith("always")) {
      yield* record(...(decision.always ?? []).map((rule): SessionEvent => ({ _tag: "Remembered", verdict, rule })))
    }
    if (verdict === "deny") {
      const why = choice ? "the user rejected this call" : "this call needs the user's permission, and none was given"
      return yield* new ToolError({ message: `Not run: ${why}.` })
    }
    // The mode may have changed while the question was open.
    yield* refuseIfDenied(needs)
  }, frontEnds.oneAtATime)

  return Permissions.of({
    policy,
    refuseIfDenied,
    authorise: (needs, subject) =>
      Effect.flatMap(refuseIfDenied(needs), ({ _tag }) => (_tag === "Ask" ? ask(needs, subject) : Effect.void)),
  })
})

export const sessionPermissions: Layer.Layer<Permissions, never, FrontEnds | Host | Journal> = Layer.effect(
  Permissions,
  make,
)
