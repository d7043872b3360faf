/** Applies the policy to a call, and asks the user where it says to. Anything but a yes is a no. */
import { Effect, Layer } from "effect"
import { asksNothing, decide, type HookVerdict, type Policy } from "../../domain/permissions/policy.ts"
import type { Need } from "../../domain/permissions/rules.ts"
import { notice, type SessionEvent } from "../../domain/session/events.ts"
import { oneLine } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import type { Choice, PermissionQuestion } from "../../services/front-end.ts"
import type { Git } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"
import { Journal } from "../../services/session/journal.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { Settings } from "../../services/settings.ts"
import { ToolError } from "../../services/tool-error.ts"
import { record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { makeCurrentRules } from "./current-rules.ts"
import { ALLOW, putQuestion, REJECT } from "./questions.ts"
import { makeRunLater } from "./run-later.ts"

/** Every rule is named. Only one that repeats a whole command is this long, and the question shows that command. */
const MAX_RULE_CHARS = 120

const SAVE = "allow_saved"

const choicesFor = (always: ReadonlyArray<string> | undefined): ReadonlyArray<Choice> => {
  if (always === undefined) return [ALLOW, REJECT]
  const rules = always.map((rule) => oneLine(rule, MAX_RULE_CHARS)).join(", ")
  const what = `${rules} in this session`
  return [
    ALLOW,
    { id: "allow_always", name: `Always allow ${what}`, kind: "allow_always" },
    REJECT,
    { id: "reject_always", name: `Always reject ${what}`, kind: "reject_always" },
    { id: SAVE, name: `Always allow ${rules} in this project`, kind: "allow_always", isExtra: true },
  ]
}

const make = Effect.gen(function* () {
  const frontEnds = yield* FrontEnds
  const { home } = yield* Host
  const journal = yield* Journal
  const { ownFiles } = yield* Processes
  const settings = yield* Settings
  const { cwd } = yield* CurrentSession
  const realHome = yield* (yield* Disk).realPath(home)
  const currentRules = yield* makeCurrentRules
  const runLater = yield* makeRunLater

  const policy = Effect.gen(function* (): Effect.fn.Return<Policy, never, TurnConfig> {
    const { prompter, folders } = yield* TurnConfig
    const rules = yield* currentRules
    const { mode } = journal.state().options
    return { ...folders, ...rules, home: realHome, runLater: [], mode, unattended: prompter.unattended }
  })

  const refuseIfDenied = Effect.fnUntraced(function* (needs: ReadonlyArray<Need>, hookSays?: HookVerdict) {
    const current = yield* policy
    const edits = needs.flatMap((need) => (need._tag === "Edit" ? [need.real] : []))
    let decision = decide(needs, current, hookSays)
    // It takes git to know all that runs later, so that is looked for only when it could change the decision.
    if (decision._tag === "Allow" && edits.length > 0 && !asksNothing(current)) {
      decision = decide(
        needs,
        {
          ...current,
          runLater: [...(yield* runLater.near(edits)), ...(current.mode === "auto" ? yield* ownFiles : [])],
        },
        hookSays,
      )
    }
    return decision._tag === "Deny" ? yield* new ToolError({ message: `Not allowed: ${decision.why}.` }) : decision
  })

  const ask = Effect.fnUntraced(function* (
    needs: ReadonlyArray<Need>,
    subject: Omit<PermissionQuestion, "choices">,
    hookSays?: HookVerdict,
  ) {
    // The answer to an earlier question may have settled this one.
    const decision = yield* refuseIfDenied(needs, hookSays)
    if (decision._tag === "Allow") return
    const { prompter, settings: configured } = yield* TurnConfig
    const choice = yield* putQuestion(frontEnds, prompter, {
      ...subject,
      choices: choicesFor(decision.always),
      takesReason: true,
    })
    const verdict = choice?.kind.startsWith("allow") ? "allow" : "deny"
    if (choice?.kind.endsWith("always")) {
      yield* record(...(decision.always ?? []).map((rule): SessionEvent => ({ _tag: "Remembered", verdict, rule })))
    }
    if (choice?.id === SAVE) {
      const answers = (decision.always ?? []).map((rule) => ({ verdict: "allow" as const, rule, cwd }))
      yield* Effect.catch(
        settings.changeSaved(configured.projectRoot, (saved) => [...saved, ...answers]),
        ({ message }) => record(notice("warning", `That holds for this session only. ${message}`)),
      )
    }
    if (verdict === "deny") {
      const why = choice ? "the user rejected this call" : "this call needs the user's permission, and none was given"
      const said = choice?.reason ? ` They said: ${choice.reason}` : ""
      const shown = choice ? `Rejected${choice.reason ? `: ${choice.reason}` : "."}` : "Not run: nobody allowed it."
      return yield* new ToolError({ message: `Not run: ${why}.${said}`, shown, rejected: choice !== undefined })
    }
    // The mode may have changed while the question was open.
    yield* refuseIfDenied(needs)
  }, frontEnds.oneAtATime)

  return Permissions.of({
    policy,
    refuseIfDenied,
    authorise: Effect.fnUntraced(function* (needs, subject, hookSays) {
      if ((yield* refuseIfDenied(needs, hookSays))._tag === "Ask") yield* ask(needs, subject, hookSays)
      if (needs.some(({ _tag }) => _tag === "Line")) yield* runLater.forget
    }),
  })
})

export const sessionPermissions: Layer.Layer<
  Permissions,
  never,
  CurrentSession | Disk | FrontEnds | Git | Host | Journal | Processes | Settings
> = Layer.effect(Permissions, make)
