/** The session that `-C`, `--continue`, `--resume`, `--worktree`, `--mode` and `--model` ask for. */
import { Effect } from "effect"
import type { AgentClient, ClientError } from "../../acp/client.ts"
import type { SessionGreeting, SessionInfo } from "../../acp/v1/wire.ts"
import { resolve } from "../../domain/path.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import type { CliFlags } from "./arguments.ts"
import { UsageError } from "./process.ts"

export const folderOf = (flags: CliFlags): string => resolve(flags.cwd ?? ".")

type Lookup<A> = Effect.fn.Return<A, ClientError | UsageError>

export const sessionWithPrefix = Effect.fnUntraced(function* (
  client: AgentClient,
  idPrefix: string,
  cwd?: string,
): Lookup<SessionInfo> {
  const { sessions, nextCursor } = yield* client.call("session/list", { cwd, _meta: { tandem: { idPrefix } } })
  const [only] = sessions
  if (only && sessions.length === 1) return only
  const which = only ? `${nextCursor ? "Over " : ""}${sessions.length} sessions have` : "No session has"
  return yield* new UsageError({
    message: `${which} an id that starts with ${JSON.stringify(idPrefix)}. tandem sessions lists them.`,
  })
})

/** The session to go on with, if the flags name one. */
export const earlierSession = Effect.fnUntraced(function* (
  client: AgentClient,
  flags: CliFlags,
): Lookup<SessionInfo | undefined> {
  if (flags.resume !== undefined) return yield* sessionWithPrefix(client, flags.resume)
  if (!flags.continue) return undefined
  const cwd = folderOf(flags)
  const { worktree } = flags
  const [latest] = (yield* client.call("session/list", { cwd, _meta: { tandem: { worktree } } })).sessions
  const place = worktree === undefined ? cwd : `the worktree ${worktree} of ${cwd}`
  return latest ?? (yield* new UsageError({ message: `There is no session in ${place} to continue.` }))
})

/** `--resume` works from anywhere, and needs `-C` only for a session whose folder has moved. */
export const folderFor = (flags: CliFlags, earlier: SessionInfo | undefined): string =>
  earlier && flags.resume !== undefined && flags.cwd === undefined ? earlier.cwd : folderOf(flags)

/** A new session, or the earlier one, replayed. */
export const openSession = Effect.fnUntraced(function* (
  client: AgentClient,
  flags: CliFlags,
  earlier: SessionInfo | undefined,
): Lookup<SessionGreeting & { readonly sessionId: string }> {
  const cwd = folderFor(flags, earlier)
  if (earlier === undefined) {
    return yield* client
      .call("session/new", { cwd, _meta: { tandem: { worktree: flags.worktree } } })
      .pipe(
        Effect.mapError((error) =>
          error._tag === "RemoteError" && error.code === RPC_CODE.invalid_params ? new UsageError(error) : error,
        ),
      )
  }
  const { sessionId } = earlier
  const greeting = yield* client.call("session/load", { sessionId, cwd })
  let changed = {}
  for (const configId of ["mode", "model"] as const) {
    const value = flags[configId]
    if (value) changed = yield* client.call("session/set_config_option", { sessionId, configId, value })
  }
  return { ...greeting, ...changed, sessionId }
})
