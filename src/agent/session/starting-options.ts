/** The options of a new session. Where nothing has chosen its model, that follows the default until the first reply. */
import { Effect } from "effect"
import type { Mode, Options } from "../../domain/session/options.ts"
import { Flags } from "../../services/flags.ts"
import { withGrants } from "../../services/grants.ts"
import { ModelClient } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import { type Configuration, Settings, type SettingsError } from "../../services/settings.ts"
import { configure } from "./configure.ts"

export interface StartingOptions {
  readonly options: Options
  /** A login, or trust in the project, may yet change the model. */
  readonly provisional: boolean
  /** It was started with `--yes`, which also stands for trust in the project. */
  readonly trustsProject: boolean
}

const modelFrom = ({ model, fallbackModel }: Configuration): Effect.Effect<string, never, ModelClient> =>
  model ? Effect.succeed(model) : ModelClient.use(({ defaultModel }) => defaultModel ?? Effect.succeed(fallbackModel))

/** From the flags, else the settings. */
export const startingOptions = Effect.fnUntraced(function* (
  cwd: string,
): Effect.fn.Return<StartingOptions, SettingsError, ModelClient | Settings> {
  const flags = yield* Flags
  const settings = yield* Settings
  const configured = yield* settings.load(cwd)
  const trustsProject = flags.yes && (flags.mode ?? "bypassPermissions") === "bypassPermissions"
  const granted = yield* withGrants(configured, trustsProject ? () => Effect.succeed(true) : settings.isTrusted)
  const chosen = flags.model || granted.project?.model
  return {
    options: {
      mode: flags.mode ?? (flags.yes ? "bypassPermissions" : (granted.settings.mode ?? "default")),
      model: chosen ?? (yield* modelFrom(configured)),
      effort: configured.effort ?? "default",
    },
    trustsProject,
    provisional: chosen === undefined && (configured.model === undefined || configured.project?.model !== undefined),
  }
})

/** Trust is asked for at the first prompt, so a mode that needs it can take effect only then. The user's own choice wins. */
export const takeTrustedMode = Effect.fnUntraced(function* (mode: Mode): Effect.fn.Return<void, StoreError, Journal> {
  const flags = yield* Flags
  const { events, state } = yield* Journal
  const isUntouched = !events.some(
    (event) => event._tag === "TurnEnded" || (event._tag === "Configured" && event.modeChanged),
  )
  if (isUntouched && !flags.mode && !flags.yes && state().options.mode !== mode) yield* configure({ mode })
})

/** `settings` holds what a trusted project grants. */
export const followDefaultModel = Effect.fnUntraced(function* (
  settings: Configuration,
): Effect.fn.Return<void, StoreError, Journal | ModelClient> {
  const journal = yield* Journal
  if (!journal.state().isModelProvisional) return
  const model = yield* modelFrom(settings)
  const { options, isModelProvisional } = journal.state()
  if (!isModelProvisional || model === options.model) return
  yield* journal.append([{ _tag: "Configured", options: { ...options, model }, modeChanged: false, provisional: true }])
})
