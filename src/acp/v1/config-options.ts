/** A session's options as clients see and set them. */
import { Effort, Mode, type ModelChoice, type Options } from "../../domain/session/options.ts"
import type { ConfigOption, SessionGreeting } from "./wire.ts"

const MODES: Readonly<Record<Mode, { readonly name: string; readonly description: string }>> = {
  default: { name: "Ask", description: "Asks before edits and commands" },
  acceptEdits: { name: "Accept edits", description: "Edits the project without asking; commands still ask" },
  plan: { name: "Plan", description: "Investigates and proposes, and edits nothing" },
  bypassPermissions: { name: "Bypass permissions", description: "Asks nothing; deny rules still hold" },
  auto: { name: "Auto", description: "Edits the project, and runs commands in a sandbox, without asking" },
}

const EFFORTS: Readonly<Record<Effort, string>> = {
  default: "Default",
  low: "Low",
  medium: "Medium",
  high: "High",
  xhigh: "Extra high",
  max: "Maximum",
}

export const modesOf = ({ mode }: Options): SessionGreeting["modes"] => ({
  currentModeId: mode,
  availableModes: Mode.literals.map((id) => ({ id, ...MODES[id] })),
})

export const configOptionsOf = (
  { mode, model, effort }: Options,
  models: ReadonlyArray<ModelChoice>,
): ReadonlyArray<ConfigOption> => [
  {
    id: "mode",
    name: "Mode",
    category: "mode",
    type: "select",
    currentValue: mode,
    options: Mode.literals.map((value) => ({ value, ...MODES[value] })),
  },
  {
    id: "model",
    name: "Model",
    category: "model",
    type: "select",
    currentValue: model,
    options: [...models, ...(models.some(({ id }) => id === model) ? [] : [{ id: model, name: model }])].map(
      ({ id, name, provider }: ModelChoice) => ({ value: id, name, description: provider }),
    ),
  },
  {
    id: "effort",
    name: "Effort",
    category: "thought_level",
    type: "select",
    currentValue: effort,
    options: Effort.literals.map((value) => ({ value, name: EFFORTS[value] })),
  },
]

/** The change that sets one option, or undefined if the option has no such value. */
export const changeFor = (
  id: string,
  value: unknown,
  models: ReadonlyArray<ModelChoice>,
): Partial<Options> | undefined => {
  const mode = id === "mode" && Mode.literals.find((known) => known === value)
  if (mode) return { mode }
  const effort = id === "effort" && Effort.literals.find((known) => known === value)
  if (effort) return { effort }
  const model = id === "model" && models.find((known) => known.id === value)?.id
  return model ? { model } : undefined
}
