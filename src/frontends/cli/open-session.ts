/** The session that `-C`, `--continue`, `--mode` and `--model` ask for. */
import { Effect } from "effect"
import type { AgentClient, ClientError } from "../../acp/client/client.ts"
import type { SessionGreeting } from "../../acp/v1/wire.ts"
import { resolve } from "../../domain/path.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import type { CliFlags } from "./arguments.ts"
import { UsageError } from "./process.ts"

export const folderOf = (flags: CliFlags): string => resolve(flags.cwd ?? ".")

/** A new session, or with `--continue` the folder's latest, replayed. */
export const openSession = Effect.fnUntraced(function* (
  client: AgentClient,
  flags: CliFlags,
): Effect.fn.Return<SessionGreeting & { readonly sessionId: string }, ClientError | UsageError> {
  const cwd = folderOf(flags)
  if (!flags.continue) {
    return yield* client
      .call("session/new", { cwd })
      .pipe(
        Effect.mapError((error) =>
          error._tag === "RemoteError" && error.code === RPC_CODE.invalid_params ? new UsageError(error) : error,
        ),
      )
  }
  const [latest] = (yield* client.call("session/list", { cwd })).sessions
  if (latest === undefined) return yield* new UsageError({ message: `There is no session in ${cwd} to continue.` })
  const { sessionId } = latest
  const greeting = yield* client.call("session/load", { sessionId, cwd })
  let changed = {}
  for (const configId of ["mode", "model"] as const) {
    const value = flags[configId]
    if (value) changed = yield* client.call("session/set_config_option", { sessionId, configId, value })
  }
  return { ...greeting, ...changed, sessionId }
})
