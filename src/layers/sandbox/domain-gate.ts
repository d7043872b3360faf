/** Decides which domains one command may connect to, by the `fetch` rules or a question. An answer holds for that command. */
import { Effect, type Scope } from "effect"
import { MAX_DOMAINS_A_COMMAND } from "../../domain/limits.ts"
import type { Need } from "../../domain/permissions/rules.ts"
import { randomHex } from "../../domain/random.ts"
import type { EventOf } from "../../domain/session/events.ts"
import { oneLine } from "../../domain/text.ts"
import type { Destination } from "../../services/sandbox.ts"
import { Journal } from "../../services/session/journal.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { type Conversation, record } from "../../services/turn/conversation.ts"
import type { TurnConfig } from "../../services/turn/turn-config.ts"
import { once } from "../once.ts"

type GateServices = Conversation | Journal | Permissions | TurnConfig

/** Gives the reason if the connection is refused. */
export type DomainGate = (destination: Destination) => Effect.Effect<string | undefined>

const NOBODY_TO_ASK = "it needs the user's permission, and no turn was running to ask in"

const turnEnd = Effect.gen(function* () {
  const journal = yield* Journal
  while (journal.state().turn) yield* journal.reach(journal.events.length)
  return NOBODY_TO_ASK
})

/** The question has a card of its own, since the command's may have ended. */
const ask = Effect.fnUntraced(function* (needs: ReadonlyArray<Need>, { host, port }: Destination, line: string) {
  const permissions = yield* Permissions
  const journal = yield* Journal
  const call: EventOf<"CallStarted"> = {
    _tag: "CallStarted",
    id: `connect_${yield* randomHex(12)}`,
    name: "connect",
    title: `Connect to ${host}${port === 80 || port === 443 ? "" : `:${port}`}`,
    kind: "other",
    input: { domain: host, port },
    paths: [],
  }
  const detail = `This command in the sandbox wants to connect to ${host}, and can send it whatever it can read:\n${oneLine(line, 500)}`
  const end = (failed: boolean): Effect.Effect<void, never, Conversation> =>
    Effect.suspend(() =>
      journal.state().openCalls.some(({ id }) => id === call.id)
        ? Effect.ignore(
            record({ _tag: "CallEnded", id: call.id, failed, text: failed ? "Not connected." : "Allowed." }),
          )
        : Effect.void,
    )
  return yield* Effect.andThen(record(call), permissions.authorise(needs, { call, detail })).pipe(
    Effect.match({ onSuccess: () => undefined, onFailure: () => "the user did not allow it" }),
    Effect.raceFirst(turnEnd),
    Effect.onExit((exit) => end(exit._tag === "Failure" || exit.value !== undefined)),
  )
})

/** Open questions are withdrawn when the scope closes. */
export const makeDomainGate = Effect.fnUntraced(function* (
  line: string,
): Effect.fn.Return<DomainGate, never, GateServices | Scope.Scope> {
  const services = yield* Effect.context<GateServices | Scope.Scope>()
  const permissions = yield* Permissions
  const journal = yield* Journal
  const answers = new Map<string, Effect.Effect<string | undefined>>()

  return Effect.fnUntraced(function* (destination) {
    const { host } = destination
    const needs: ReadonlyArray<Need> = [{ _tag: "Fetch", domain: host }]
    const ruled = yield* Effect.result(permissions.refuseIfDenied(needs))
    if (ruled._tag === "Failure") return "a rule denies it"
    if (ruled.success._tag === "Allow") return undefined
    if (!answers.has(host) && !journal.state().turn) return NOBODY_TO_ASK
    if (!answers.has(host) && answers.size >= MAX_DOMAINS_A_COMMAND)
      return "this command has asked about too many domains"
    const asking = yield* once(Effect.provideContext(ask(needs, destination, line), services))
    const answer = answers.get(host) ?? asking
    answers.set(host, answer)
    return yield* Effect.catchCause(answer, () => Effect.succeed("its command has ended"))
  }, Effect.provideContext(services))
})
