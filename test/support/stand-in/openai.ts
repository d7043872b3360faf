/** What OpenAI's two APIs have in common, which the servers that copy them mostly keep. */
import type { Fault, Provider } from "./api.ts"

export type Path = Array<string | number>

export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"]

/** Such as `messages[2].content`. */
export const paramOf = (path: Path) =>
  path
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`))
    .join("")
    .slice(1)

export const invalid = (path: Path, why: string, code = "invalid_value"): Fault => ({
  message: `Invalid '${paramOf(path)}': ${why}`,
  param: paramOf(path),
  code,
})

export const unknownParameter = (path: Path): Fault => ({
  message: `Unknown parameter: '${paramOf(path)}'.`,
  param: paramOf(path),
  code: "unknown_parameter",
})

export const missingParameter = (path: Path): Fault => ({
  message: `Missing required parameter: '${paramOf(path)}'.`,
  param: paramOf(path),
  code: "missing_required_parameter",
})

export function* faultsOfLength(path: Path, text: string | undefined, most: number) {
  if (text === "") yield invalid(path, "empty string. Expected a string with minimum length 1.", "empty_string")
  if (text?.length > most) {
    const why = `string too long. Expected a string with maximum length ${most}, but got a string with length ${text.length} instead.`
    yield invalid(path, why, "string_above_max_length")
  }
}

export function* faultsOfImage(provider: Provider, path: Path, url: unknown) {
  const start = typeof url === "string" && /^data:image\/(png|jpeg|gif|webp);base64,/.exec(url)?.[0]
  if (!start) yield invalid(path, "Expected a base64-encoded data URL with an image MIME type.")
  else if (provider.unreadable.includes(url.slice(start.length)))
    yield { message: "The image data you provided does not represent a valid image.", code: "invalid_value" }
}

export function* faultsOfFile(provider: Provider, { filename, file_data }) {
  const [, data] = /^data:application\/pdf;base64,(.*)/.exec(file_data) ?? []
  if (!filename || !data || provider.unreadable.includes(data))
    yield { message: "What you uploaded is badly formatted." }
}

export function* faultsOfHeaders(headers, needsKey: boolean) {
  if (needsKey && !/^Bearer \S/.test(headers.authorization ?? ""))
    yield { status: 401, message: "You didn't provide an API key." }
}

export const errorBody = ({ message, type, param = null, code = null }: Fault) => ({
  error: { message, type, param, code },
})

export const textOf = (content: string | Array<{ type: string; text?: string }> | null | undefined) =>
  Array.isArray(content) ? content.map((part) => part.text ?? "[image]").join("\n") : (content ?? "")
