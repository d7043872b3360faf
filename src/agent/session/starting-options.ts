import { Effect } from "effect"
import { Options } from "../../domain/session/options.ts"
import { Flags } from "../../services/flags.ts"
import { Settings, SettingsError } from "../../services/settings.ts"

/** The options that a new session in `cwd` starts with: from the flags, else the settings. */
export const startingOptions = Effect.fnUntraced(function* (
  cwd: string,
): Effect.fn.Return<Options, SettingsError, Settings> {
  const flags = yield* Flags
  const configured = yield* (yield* Settings).load(cwd)
  return {
    mode: flags.yes ? "bypassPermissions" : "default",
    model: flags.model || configured.model,
    effort: configured.effort ?? "default",
  }
})
