/** The limits on a front end's answers. `TANDEM_EDITOR_TIMEOUT_MS` replaces both. */
import { Layer } from "effect"
import { EDITOR_FILE_TIMEOUT_MS, QUESTION_TIMEOUT_MS } from "../../domain/limits.ts"
import { EditorTimeouts } from "../../services/editor-timeouts.ts"
import { Host } from "../../services/host.ts"

export const editorTimeouts: Layer.Layer<EditorTimeouts, never, Host> = Layer.effect(
  EditorTimeouts,
  Host.useSync(({ env }) => {
    const millis = Number(env.TANDEM_EDITOR_TIMEOUT_MS)
    return millis > 0
      ? { fileMs: millis, questionMs: millis }
      : { fileMs: EDITOR_FILE_TIMEOUT_MS, questionMs: QUESTION_TIMEOUT_MS }
  }),
)
