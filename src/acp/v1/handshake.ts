/** `initialize`: who the client is, and what we tell it of the agent. */
import { Effect, Schema } from "effect"
import { lenient } from "../../domain/optional-fields.ts"
import { Flags, LoginCommand } from "../../services/flags.ts"
import { Host } from "../../services/host.ts"
import type { Peer } from "../rpc/peer.ts"
import { type Abilities, abilitiesIn } from "./abilities.ts"

/** Changes when a relay of one release could no longer talk to a holder of another. */
export const SHARING_VERSION = 1
export const LOGIN_METHOD = "login"

/**
 * An `owner`'s turns are cancelled when it goes, as an editor's are. A `guest`'s run on, as a phone's do. A
 * `relay` is a guest that speaks for a client of another process.
 */
export type Role = "owner" | "guest" | "relay"

/** The other end of a connection, before it has introduced itself. */
export interface Caller {
  readonly peer: Peer
  readonly role: Role
  /** Its id, unless it brings one of its own. */
  readonly defaultId: string
}

/** The other end of a connection, once it has introduced itself. */
export interface Client {
  readonly peer: Peer
  /** Stays the same when it attaches again. */
  readonly id: string
  readonly info: typeof ClientInfo.Type | undefined
  readonly can: Abilities
  /** As it sent them, for a relay to pass on. */
  readonly capabilities: unknown
  readonly halfDuplex: boolean
  /** It belongs to a process that was started with `--yes`. */
  readonly yes: boolean
  /** It is another process's relay. */
  readonly isRelay: boolean
}

const ClientInfo = Schema.Struct({ name: Schema.String, version: lenient(Schema.String) })

/** What a relay says of its own client, beyond what ACP has fields for. */
const Relayed = Schema.Struct({ yes: lenient(Schema.Boolean), halfDuplex: lenient(Schema.Boolean) })

export const InitializeParams = Schema.Struct({
  protocolVersion: Schema.Union([Schema.Finite, Schema.String]),
  clientCapabilities: Schema.optional(Schema.Unknown),
  clientInfo: lenient(ClientInfo),
  _meta: lenient(Schema.Struct({ tandem: Schema.Struct({ client: lenient(Schema.String), relay: lenient(Relayed) }) })),
})

export const identifyClient = Effect.fnUntraced(function* (
  { clientCapabilities, clientInfo, _meta }: typeof InitializeParams.Type,
  { peer, role, defaultId }: Caller,
): Effect.fn.Return<Client> {
  const flags = yield* Flags
  const isRelay = role === "relay"
  // Only a relay is believed about these, or any client could give itself `--yes`.
  const { yes = false, halfDuplex = false } = isRelay
    ? (_meta?.tandem.relay ?? {})
    : { yes: flags.yes, halfDuplex: peer.halfDuplex }
  return {
    peer,
    id: _meta?.tandem.client ?? defaultId,
    info: clientInfo,
    can: abilitiesIn(clientCapabilities, halfDuplex),
    capabilities: clientCapabilities,
    halfDuplex,
    yes,
    isRelay,
  }
})

/** The params with which a relay introduces `client` to a holder, so that `identifyClient` finds the same there. */
export const relayedInitializeParams = ({ id, info, capabilities, yes, halfDuplex }: Client): object => ({
  protocolVersion: 1,
  clientCapabilities: capabilities,
  clientInfo: info,
  _meta: { tandem: { client: id, relay: { sharing: SHARING_VERSION, yes, halfDuplex } } },
})

const authMethods = (can: Abilities, [command, ...args]: ReadonlyArray<string>): ReadonlyArray<object> => {
  if (command === undefined) return []
  const method = {
    id: LOGIN_METHOD,
    name: "Log in to a provider",
    description: "Stores an API key for Tandem, or chooses a server on this machine",
  }
  if (can.loginByArguments) return [{ ...method, type: "terminal", args: ["login"] }]
  if (!can.loginByCommand) return []
  const launch = { label: "Tandem login", command, args, env: {} }
  return [{ ...method, _meta: { "terminal-auth": launch } }]
}

/** The result of `initialize`. */
export const introduceAgent = Effect.fnUntraced(function* (client: Client): Effect.fn.Return<object, never, Host> {
  const { version } = yield* Host
  const loginCommand = yield* LoginCommand
  return {
    protocolVersion: 1,
    agentInfo: { name: "tandem", title: "Tandem", version },
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: true, embeddedContext: true },
      mcpCapabilities: { http: true, sse: true },
      sessionCapabilities: {
        list: {},
        resume: {},
        fork: {},
        close: {},
        delete: {},
        additionalDirectories: {},
        systemPrompt: { mode: { override: {} } },
        title: {},
      },
      auth: { logout: {} },
    },
    authMethods: authMethods(client.can, loginCommand),
    _meta: { steering: { supported: true }, tandem: { sharing: SHARING_VERSION } },
  }
})
