/** The lines around the conversation: its heading, what is going on, and the session's settings. */
import type { ConfigOption } from "../../../acp/v1/wire.ts"
import type { View } from "../../view/view.ts"
import { fit, label } from "./layout.ts"
import { accent, bold, dim, green, hints, type Lines, magenta, type Paint, red } from "./style.ts"

const MODE_PAINTS: Readonly<Record<string, Paint>> = {
  acceptEdits: green,
  auto: accent,
  plan: magenta,
  bypassPermissions: red,
}
const NEARLY_FULL_PERCENT = 80

export const optionIn = (view: View, id: ConfigOption["id"]): ConfigOption | undefined =>
  view.options.find((option) => option.id === id)

const chosenName = (option: ConfigOption | undefined): string =>
  label(option?.options.find(({ value }) => value === option.currentValue)?.name ?? "")

export const drawStatus = (view: View): string => {
  const [mode, effort, { usage }] = [optionIn(view, "mode"), optionIn(view, "effort"), view]
  const percent = usage && Math.round((100 * usage.used) / usage.size)
  const parts = [
    (MODE_PAINTS[mode?.currentValue ?? ""] ?? dim)(chosenName(mode)),
    dim(chosenName(optionIn(view, "model"))),
    effort && effort.currentValue !== "default" && dim(`${chosenName(effort)} effort`),
    percent !== undefined && (percent >= NEARLY_FULL_PERCENT ? red : dim)(`${percent}% of context`),
    usage?.cost && usage.cost.amount >= 0.005 && dim(`$${usage.cost.amount.toFixed(2)}`),
  ]
  return `  ${parts.filter(Boolean).join(dim(" · "))}`
}

export const drawActivity = (view: View, spinner: string, elapsedMs: number): string => {
  const seconds = Math.floor(elapsedMs / 1000)
  const time = seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`
  const doing = !view.atBoundary && view.items.at(-1)?.kind === "thought" ? "Thinking" : "Working"
  return `${spinner} ${doing}  ${hints(time, "Esc stops")}`
}

export const drawHeading = (version: string, folder: string, width: number): Lines => [
  fit(`${accent("●●")} ${bold("Tandem")} ${dim(version)}  ${label(folder)}`, width),
]
