/** Colours come from the terminal's own sixteen, so they suit any theme. None carries a meaning by itself. */

export type Paint = (text: string) => string
export type Lines = ReadonlyArray<string>

const attribute =
  (on: number, off: number): Paint =>
  (text) =>
    text && `\x1b[${on}m${text.replaceAll(`\x1b[${off}m`, `\x1b[${off}m\x1b[${on}m`)}\x1b[${off}m`

export const plain: Paint = (text) => text
const colour = (code: number): Paint => (process.env.NO_COLOR ? plain : attribute(code, 39))

export const bold = attribute(1, 22)
export const dim = attribute(2, 22)
export const italic = attribute(3, 23)
export const underline = attribute(4, 24)
export const inverse = attribute(7, 27)
export const struck = attribute(9, 29)
export const red = colour(31)
export const green = colour(32)
export const yellow = colour(33)
export const magenta = colour(35)
export const accent = colour(36)

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
export const SPINNER_STEP_MS = 80

export const spinnerAt = (now: number): string =>
  accent(SPINNER.charAt(Math.floor(now / SPINNER_STEP_MS) % SPINNER.length))

export const hints = (...parts: ReadonlyArray<string>): string => dim(parts.join(" · "))
