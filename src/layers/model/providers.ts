/** The built-in providers, and what the user's settings and environment make of them. */
import { parseHeaders } from "../../domain/model/headers.ts"
import type { Provider, ProviderEntry, Providers } from "../../domain/model/provider.ts"
import type { ModelChoice } from "../../domain/session/options.ts"
import type { Environment } from "../../services/host.ts"

export const DEFAULT_MODEL = "claude-opus-5-6"

interface BuiltIn extends Pick<Provider, "name" | "api" | "baseUrl" | "keyVariables" | "keyPage" | "howToStart"> {
  readonly suggested?: ReadonlyArray<ModelChoice>
  readonly urlVariable?: string
  /** Makes a base URL of that variable's value, where it is not one already. */
  readonly toUrl?: (value: string) => string
}

const ids = (...all: ReadonlyArray<string>): ReadonlyArray<ModelChoice> => all.map((id) => ({ id, name: id }))

/** `OLLAMA_HOST` is also where the server listens, so it may lack a scheme or a port, or name every interface. */
const ollamaUrl = (host: string): string => {
  const url = host.includes("://") ? host : `http://${host.replace(/^([^:/]*|\[.*\])(?=\/|$)/, "$1:11434")}`
  return `${url.replace(/\/\/(0\.0\.0\.0|\[::\])?(?=:)/, "//127.0.0.1").replace(/(\/v1)?\/*$/, "")}/v1`
}

const ANTHROPIC: BuiltIn = {
  name: "anthropic",
  api: "messages",
  baseUrl: "https://api.anthropic.com",
  urlVariable: "ANTHROPIC_BASE_URL",
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  keyPage: "https://platform.claude.com/settings/keys",
  suggested: [
    { id: DEFAULT_MODEL, name: "Claude Opus 5.6" },
    { id: "claude-sonnet-5-6", name: "Claude Sonnet 5.6" },
    { id: "claude-haiku-5-5", name: "Claude Haiku 5.5" },
  ],
}

const OTHERS: ReadonlyArray<BuiltIn> = [
  {
    name: "openai",
    api: "responses",
    baseUrl: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
    keyVariables: ["OPENAI_API_KEY"],
    keyPage: "https://platform.openai.com/api-keys",
    suggested: ids("gpt-5.6-sol", "gpt-5.6-terra", "gpt-5.6-luna"),
  },
  {
    name: "gemini",
    api: "chat",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    keyPage: "https://aistudio.google.com/apikey",
    suggested: ids("gemini-3.8-flash", "gemini-3.1-pro-preview"),
  },
  {
    name: "openrouter",
    api: "chat",
    baseUrl: "https://openrouter.ai/api/v1",
    urlVariable: "OPENROUTER_BASE_URL",
    keyVariables: ["OPENROUTER_API_KEY"],
    keyPage: "https://openrouter.ai/keys",
    suggested: ids("anthropic/claude-sonnet-5.5", "openai/gpt-5.6-sol"),
  },
  {
    name: "deepseek",
    api: "chat",
    baseUrl: "https://api.deepseek.com/v1",
    urlVariable: "DEEPSEEK_BASE_URL",
    keyVariables: ["DEEPSEEK_API_KEY"],
    keyPage: "https://platform.deepseek.com/api_keys",
    suggested: ids("deepseek-v4-pro", "deepseek-v4-flash"),
  },
  {
    name: "ollama",
    api: "chat",
    baseUrl: "http://127.0.0.1:11434/v1",
    urlVariable: "OLLAMA_HOST",
    toUrl: ollamaUrl,
    keyVariables: ["OLLAMA_API_KEY"],
    howToStart: "Start it with `ollama serve`, and get a model that calls tools with `ollama pull`.",
  },
  {
    name: "lmstudio",
    api: "chat",
    baseUrl: "http://127.0.0.1:1234/v1",
    urlVariable: "LMSTUDIO_BASE_URL",
    keyVariables: ["LM_API_TOKEN", "LMSTUDIO_API_KEY"],
    howToStart: "Start it with `lms server start`, and load a model that calls tools.",
  },
  {
    name: "llamacpp",
    api: "chat",
    baseUrl: "http://127.0.0.1:8080/v1",
    urlVariable: "LLAMACPP_BASE_URL",
    keyVariables: ["LLAMA_API_KEY"],
    howToStart: "Start it with `llama-server --jinja -m MODEL.gguf`.",
  },
]

const make = (base: BuiltIn, entry: ProviderEntry | undefined, env: Environment): Provider => {
  const { name, urlVariable, toUrl = String, suggested = [] } = base
  const api = entry?.api ?? base.api
  const given = urlVariable && env[urlVariable]?.trim()
  const inherited = given ? toUrl(given) : base.baseUrl
  // A base URL for the Messages API has no /v1, and one for the others has.
  const fitted = api === "messages" && api !== base.api ? inherited.replace(/\/v1\/*$/, "") : inherited
  const custom = base === ANTHROPIC ? parseHeaders(env.ANTHROPIC_CUSTOM_HEADERS) : []
  const headers = [...custom, ...Object.entries(entry?.headers ?? {})]
  return {
    name,
    api,
    baseUrl: entry?.baseUrl?.trim() || fitted,
    baseUrlSource: urlVariable && !entry?.baseUrl ? urlVariable : `the setting providers.${name}.baseUrl`,
    headers: Object.fromEntries(headers.map(([header, value]) => [header.toLowerCase(), value])),
    keyVariables: entry?.apiKeyEnv ? [entry.apiKeyEnv] : base.keyVariables,
    needsKey: Boolean(entry?.apiKeyEnv || base.keyPage),
    keyPage: base.keyPage,
    howToStart: base.howToStart,
    suggested,
    entry,
    // Gateways to the Messages API have ids such as `openai/gpt-5` of their own.
    claimsPrefix: entry !== undefined || !env.ANTHROPIC_BASE_URL?.trim(),
  }
}

/** Anthropic, then those in the settings, then the other built-in ones. */
export const providersOf = (entries: Readonly<Record<string, ProviderEntry>>, env: Environment): Providers => {
  const { anthropic, ...defined } = entries
  const baseFor = (name: string): BuiltIn =>
    OTHERS.find((builtIn) => builtIn.name === name) ?? { name, api: "chat", baseUrl: "", keyVariables: [] }
  return [
    make(ANTHROPIC, anthropic, env),
    ...Object.entries(defined).map(([name, entry]) => make(baseFor(name), entry, env)),
    ...OTHERS.filter(({ name }) => !Object.hasOwn(defined, name)).map((builtIn) => make(builtIn, undefined, env)),
  ]
}

export const BUILT_IN_KEY_VARIABLES: ReadonlyArray<string> = [ANTHROPIC, ...OTHERS].flatMap(
  ({ keyVariables }) => keyVariables,
)
