/** One provider for each model API, all served by a sandbox's stand-in. */
import type { Editor } from "./editor.ts"
import type { Sandbox } from "./sandbox.ts"

export const WINDOW = 200_000
export const SMALL_WINDOW = 16_000
export const OTHER_KEY = "sk-dummy-key-for-other-providers"

/** `model` has a window of `WINDOW`, and `small` is another model of the same provider, with `SMALL_WINDOW`. */
export const APIS = [
  { api: "messages", provider: "anthropic", model: "claude-opus-5-6", small: "claude-haiku-5-5" },
  { api: "chat", provider: "plain", model: "plain/coder", small: "plain/coder-mini" },
  { api: "responses", provider: "openai", model: "openai/gpt-5", small: "openai/gpt-5-mini" },
]

const windowsOf = ({ provider, model, small }) => ({
  [model.replace(`${provider}/`, "")]: { contextWindow: WINDOW },
  [small.replace(`${provider}/`, "")]: { contextWindow: SMALL_WINDOW },
})

/** Writes the user's settings, with `more` among them, so that every model in `APIS` can be used. */
export const setUpProviders = (box: Sandbox, more = {}) => {
  const [messages, chat, responses] = APIS.map(windowsOf)
  Object.assign(box.variables, { PLAIN_KEY: OTHER_KEY, OPENAI_API_KEY: OTHER_KEY })
  box.settings({
    providers: {
      anthropic: { models: messages },
      plain: { api: "chat", baseUrl: `${box.model.url}/plain/v1`, apiKeyEnv: "PLAIN_KEY", models: chat },
      openai: { baseUrl: `${box.model.url}/openai/v1`, models: responses },
    },
    ...more,
  })
}

export const chooseModel = (editor: Editor, value: string) =>
  editor.send("session/set_config_option", { configId: "model", value })

/** Ends the editor's agent, and loads its session in a new one. */
export const restart = async (box: Sandbox, { agent, sessionId }) => {
  agent.stdin.end()
  await agent.ended
  return box.editor({ session: { sessionId } })
}
