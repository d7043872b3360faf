/** Holds a request against its model's window, since not every server says when it does not fit. */
import { contextUsed } from "../../domain/model/message.ts"
import type { Route } from "../../domain/model/provider.ts"
import { grouped } from "../../domain/text.ts"
import { imageChars, imagesIn, imageTokens } from "../../domain/transcript/images.ts"
import { CHARS_PER_TOKEN } from "../../domain/transcript/transcript.ts"
import { ModelError, type ModelRequest, type Reply } from "../../services/model-client.ts"
import type { Traits } from "./traits.ts"

/** With less than this left beside the instructions and the tools, no step fits. */
const MIN_FREE_TOKENS = 1500
/** That, and what the built-in ones take. */
export const MIN_WINDOW = 3200
/** Below this a session works, but compacts every few steps. */
export const SMALL_WINDOW = 16_000
/** An unexplained refusal of a request this near the window is taken for an overflow. */
const NEAR_SHARE = 0.7
/** The same for a window that is only assumed. */
const LARGE_REQUEST_TOKENS = 24_000
const FULL_SHARE = 0.98
/** Ollama drops the oldest messages of a request that is too long, which no count shows, so estimates get a margin. */
const OLLAMA_SHARE = 0.9

const HOW_TO_RAISE = {
  ollama: "To raise it, restart Ollama with OLLAMA_CONTEXT_LENGTH=32768.",
  llamacpp: "To raise it, restart llama-server with --ctx-size 32768.",
  lmstudio: "To raise it, load the model in LM Studio with a longer context length.",
}

/** The window, and how to raise it where the user can. */
export const describeWindow = ({ provider, id }: Route, { window, windowFrom, server }: Traits): string => {
  const setting = `To raise it, serve the model with a larger one, and change contextWindow in the setting providers.${provider.name}.models.`
  const advice =
    windowFrom === "settings" ? setting : (server && HOW_TO_RAISE[server]) || "Choose a model with a larger one."
  return `The window of ${id} on ${provider.name} is ${grouped(window)} tokens. ${advice}`
}

/** From the size of its body, in which an image takes far more room than it does in the window. */
export const estimateTokens = ({ messages }: ModelRequest, bodyBytes: number): number => {
  const blocks = messages.flatMap(({ content }) => content)
  const inImages = imagesIn(blocks).reduce((sum, image) => sum + (imageTokens(image) ?? 0), 0)
  return Math.ceil((bodyBytes - imageChars(blocks)) / CHARS_PER_TOKEN) + inImages
}

/** The error for a request that must not be sent. Ollama would cut it short in silence. */
export const misfit = (
  route: Route,
  traits: Traits,
  request: ModelRequest,
  tokens: () => number,
): ModelError | undefined => {
  const { window, windowFrom, server } = traits
  if (!server && windowFrom !== "settings" && window >= SMALL_WINDOW) return undefined
  const fixed = Math.ceil((request.system.length + JSON.stringify(request.tools).length) / CHARS_PER_TOKEN)
  const failure = (reason: ModelError["reason"], why: string): ModelError =>
    new ModelError({ reason, window, message: `${why} ${describeWindow(route, traits)}` })
  if (fixed + MIN_FREE_TOKENS > window)
    return failure(
      "fatal",
      `The window is too small to work in: the instructions and tools take ${grouped(fixed)} tokens.`,
    )
  const size = server === "ollama" || windowFrom === "settings" ? tokens() : 0
  const room = server === "ollama" ? OLLAMA_SHARE * window : window
  return size > room ? failure("overflow", `The request is too long, at about ${grouped(size)} tokens.`) : undefined
}

/** Ollama cuts a last message that does not fit, and then counts exactly the window. Its reply must not be used. */
export const cutPrompt = (route: Route, traits: Traits, { usage }: Reply): ModelError | undefined => {
  const { server, window } = traits
  if (server !== "ollama" || contextUsed(usage) < window) return undefined
  const message = `The request is too long, and the server cut it. ${describeWindow(route, traits)}`
  return new ModelError({ reason: "overflow", window, message })
}

/** A refusal as the request's size explains it, since there are more wordings of an overflow than any list has. */
export const explained = (error: ModelError, route: Route, traits: Traits, tokens: number): ModelError => {
  const { reason, message, window, refused = {} } = error
  const blamesAPart = refused.message !== undefined || refused.tool !== undefined
  const isLarge = tokens > (traits.windowFrom === "assumption" ? LARGE_REQUEST_TOKENS : NEAR_SHARE * traits.window)
  if (reason === "invalid" && isLarge && !blamesAPart) return new ModelError({ reason: "overflow", message, refused })
  if (reason !== "overflow" || !traits.server) return error
  const actual = { ...traits, window: window ?? traits.window }
  return new ModelError({ reason, window, refused, message: `${message} ${describeWindow(route, actual)}` })
}

/** Local servers give one reason for the end of the output limit and for the end of the window. */
export const withTrueStop = (reply: Reply, { window }: Traits): Reply =>
  reply.stop === "max_tokens" && contextUsed(reply.usage) + reply.usage.output >= FULL_SHARE * window
    ? { ...reply, stop: "context_full" }
    : reply
