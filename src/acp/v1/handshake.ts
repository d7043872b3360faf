/** `initialize`: what the client can do, and what we tell it that we can. */
import { Predicate } from "effect"
import type { Peer } from "../rpc/peer.ts"
import { dig } from "./params.ts"

/** Changes when a relay of one release could no longer talk to a holder of another. */
export const SHARING_VERSION = 1
export const LOGIN_METHOD = "login"

export interface Abilities {
  readonly readFiles: boolean
  readonly writeFiles: boolean
  readonly terminals: boolean
  /** Zed's display-only terminal. */
  readonly terminalOutput: boolean
  readonly notices: boolean
  readonly forms: boolean
  /** It wants the start and the end of every turn marked. */
  readonly followsTurns: boolean
  /** It shows nothing of its own accord, so it wants its own prompts and errors as updates too. */
  readonly echoes: boolean
}

/** The other end of a connection, once it has introduced itself. */
export interface Client {
  readonly peer: Peer
  /** Stays the same when it attaches again. */
  readonly id: string
  readonly can: Abilities
  /** As it sent them, for a relay to pass on. */
  readonly capabilities: unknown
  readonly halfDuplex: boolean
  /** It belongs to a process that was started with `--yes`. */
  readonly yes: boolean
  /** It is another process's relay. */
  readonly isRelay: boolean
}

export const abilitiesIn = (capabilities: unknown, halfDuplex: boolean): Abilities => {
  const has = (...keys: ReadonlyArray<string>): boolean => {
    const value = dig(capabilities, ...keys)
    return value === true || Predicate.isObjectOrArray(value)
  }
  return {
    readFiles: !halfDuplex && has("fs", "readTextFile"),
    writeFiles: !halfDuplex && has("fs", "writeTextFile"),
    terminals: !halfDuplex && has("terminal"),
    terminalOutput: has("_meta", "terminal_output"),
    notices: has("session", "notices"),
    forms: !halfDuplex && has("elicitation", "form"),
    followsTurns: has("_meta", "tandem", "turns"),
    echoes: has("_meta", "tandem", "echo"),
  }
}

const authMethods = (capabilities: unknown, [command, ...args]: ReadonlyArray<string>): ReadonlyArray<object> => {
  if (command === undefined) return []
  const method = {
    id: LOGIN_METHOD,
    name: "Log in with an API key",
    description: "Stores your Anthropic API key for Tandem",
  }
  if (dig(capabilities, "auth", "terminal") === true) return [{ ...method, type: "terminal", args: ["login"] }]
  if (!dig(capabilities, "_meta", "terminal-auth")) return []
  const launch = { label: "Tandem login", command, args, env: {} }
  return [{ ...method, _meta: { "terminal-auth": launch } }]
}

export const introduction = (capabilities: unknown, version: string, login: ReadonlyArray<string>): object => ({
  protocolVersion: 1,
  agentInfo: { name: "tandem", title: "Tandem", version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {}, additionalDirectories: {} },
    auth: { logout: {} },
  },
  authMethods: authMethods(capabilities, login),
  _meta: { steering: { supported: true }, tandem: { sharing: SHARING_VERSION } },
})
