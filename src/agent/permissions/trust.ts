/** What a project's files grant, or the user's files for Claude Code, takes effect only once the user has seen them and agreed. */
import { Context, Effect, Layer } from "effect"
import type { McpServerConfig } from "../../domain/mcp/servers.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { StoreError } from "../../services/session-store.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"
import { Warnings } from "../../services/session/warnings.ts"
import { type GrantsOnTrust, Settings } from "../../services/settings.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import { ownCall } from "../turn/own-call.ts"
import { ALLOW, putQuestion, REJECT } from "./questions.ts"
import { restartWarning } from "./restarts.ts"

export class Trust extends Context.Service<
  Trust,
  {
    /** It asks nothing. */
    readonly isGiven: (grants: GrantsOnTrust) => Effect.Effect<boolean>
    /** Asks, unless this session has asked about these very grants. */
    readonly obtain: (grants: GrantsOnTrust, prompter: FrontEnd) => Effect.Effect<boolean, StoreError, Conversation>
    /** In `auto`, trust does not cover starting a project's program once the session has changed files. */
    readonly confirmRestart: (
      servers: ReadonlyArray<McpServerConfig>,
      prompter: FrontEnd,
    ) => Effect.Effect<boolean, StoreError, Conversation>
  }
>()("tandem/Trust") {}

const TITLES: Readonly<Record<GrantsOnTrust["owner"], string>> = {
  project: "Trust this project's configuration",
  claude: "Trust your Claude Code settings, in all projects",
}

const make = Effect.fnUntraced(function* (yes: boolean) {
  const frontEnds = yield* FrontEnds
  const settings = yield* Settings
  const warnings = yield* Warnings
  /** The user's answers in this session, by the digest of what they were asked about. */
  const answers = new Map<string, boolean>()

  const isGiven = (grants: GrantsOnTrust): Effect.Effect<boolean> =>
    yes || answers.get(grants.digest) ? Effect.succeed(true) : settings.isTrusted(grants)

  const ask = Effect.fnUntraced(function* (title: string, summary: string, yesName: string, prompter: FrontEnd) {
    const call = yield* ownCall({ name: "trust", title, kind: "other", input: { configuration: summary } })
    yield* record(call, { _tag: "CallOutput", id: call.id, text: summary })
    const choices = [
      { ...ALLOW, name: yesName },
      { ...REJECT, name: "Go on without it" },
    ]
    const trusted = (yield* putQuestion(frontEnds, prompter, { call, detail: summary, choices }))?.id === ALLOW.id
    const outcome = trusted ? "Trusted." : "Not trusted, so none of this applies."
    yield* record({ _tag: "CallEnded", id: call.id, failed: !trusted, text: `${summary}\n\n${outcome}` })
    return trusted
  })

  return Trust.of({
    isGiven,
    obtain: Effect.fnUntraced(function* (grants, prompter) {
      if (prompter.unattended || (yield* isGiven(grants))) return true
      if (answers.has(grants.digest)) return false
      const trusted = yield* ask(TITLES[grants.owner], grants.summary, "Trust it until it changes", prompter)
      answers.set(grants.digest, trusted)
      if (!trusted) return false
      yield* Effect.catch(settings.trust(grants), ({ message }) =>
        warnings.once(`Your trust holds for this session only. ${message}`),
      )
      return true
    }),
    confirmRestart: Effect.fnUntraced(function* (servers, prompter) {
      const summary = servers.map(({ name }) => restartWarning(name)).join("\n")
      if (prompter.unattended) return true
      if (answers.has(summary)) return false
      const isConfirmed = yield* ask("Start this project's MCP servers again", summary, "Start them", prompter)
      if (!isConfirmed) answers.set(summary, false)
      return isConfirmed
    }),
  })
})

/** `yes` is the process's `--yes`, where that covers the whole session. */
export const projectTrust = (yes: boolean): Layer.Layer<Trust, never, FrontEnds | Settings | Warnings> =>
  Layer.effect(Trust, make(yes))
