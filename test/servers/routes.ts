/** The ways to point Tandem at a real server. None of them gives a window, and only the oldest gives a key. */
import type { Sandbox } from "../support/sandbox.ts"
import { MODEL, type Program, type Server } from "./servers.ts"

export const APIS = ["messages", "chat", "responses"]

const withoutAnthropic = (box: Sandbox) =>
  Object.assign(box.variables, { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined })

/** As a provider in the settings, whose name says nothing of the program. */
export const useAsProvider = (box: Sandbox, { url }: Server, api: string) => {
  withoutAnthropic(box)
  box.settings({
    model: `mine/${MODEL}`,
    providers: { mine: { api, baseUrl: api === "messages" ? url : `${url}/v1` } },
  })
}

export const BUILT_IN_NAMES = { ollama: "ollama", "llama-server": "llamacpp" }

/** As the built-in provider, moved to the server's port. */
export const useBuiltIn = (box: Sandbox, { url }: Server, program: Program) => {
  withoutAnthropic(box)
  if (program === "ollama") box.variables.OLLAMA_HOST = new URL(url).host
  const providers = program === "ollama" ? {} : { llamacpp: { baseUrl: `${url}/v1` } }
  box.settings({ model: `${BUILT_IN_NAMES[program]}/${MODEL}`, providers })
}

export const useAsAnthropic = (box: Sandbox, { url }: Server) =>
  Object.assign(box.variables, { ANTHROPIC_BASE_URL: url, ANTHROPIC_MODEL: MODEL })
