/** A client's tie to one session, whether this process holds the session or relays to the one that does. */
import type { Effect } from "effect"
import type { EditorTimeouts } from "../../services/editor-timeouts.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import type { RpcCodec } from "../../services/rpc-codec.ts"
import type { Session, Sessions, Setup } from "../../services/sessions.ts"
import type { UnwrapPrompt } from "../quirks/avante.ts"
import type { RequestError } from "../rpc/errors.ts"
import type { Admission, Incoming } from "../rpc/peer.ts"
import type { Client } from "../v1/handshake.ts"
import type { CommandList } from "../v1/updates/command-list.ts"
import type { Feed, Start } from "../v1/updates/feed.ts"
import type { Position, SessionGreeting } from "../v1/wire.ts"

export type AttachmentServices = EditorTimeouts | RpcCodec | Sessions

/** A client's request to attach to a session that exists. */
export interface Opening {
  readonly client: Client
  readonly sessionId: string
  readonly setup: Setup
  readonly start: Start
  /** Opens even a session that was closed, as `session/load` does. */
  readonly reopen: boolean
}

export interface Attachment {
  readonly sessionId: string
  /** The result for the request that opened the session. */
  readonly greeting: object
  /** A holder runs `handle`. A relay sends `call` on, and the holder's own handler runs there. */
  readonly request: (call: Incoming, handle: (held: HeldSession) => Admission) => Admission
  readonly cancel: Effect.Effect<void>
  /** Completes when the session's holder is gone. */
  readonly lost: Effect.Effect<void>
  /** The last update that the client was sent. */
  readonly position: () => Position
}

/** What a method's handler works with, in the process that holds the session. */
export interface HeldSession {
  readonly session: Session
  readonly client: Client
  /** The client as the session knows it. */
  readonly frontEnd: FrontEnd
  readonly feed: Feed
  readonly commands: CommandList
  readonly unwrap: UnwrapPrompt
  /** The session's options and the client's position, as they are now. */
  readonly greeting: () => SessionGreeting
  readonly setOption: (id: string, value: string | boolean) => Effect.Effect<void, RequestError>
}
