import { Context } from "effect"

/** Makes the system prompt of new conversations from the built-in one. */
export const SystemPrompt: Context.Reference<(builtIn: string) => string> = Context.Reference<
  (builtIn: string) => string
>("tandem/SystemPrompt", { defaultValue: () => (builtIn) => builtIn })
