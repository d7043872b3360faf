/** Where the browser returns after a sign-in: a port on loopback, which takes only an answer that has this sign-in's state. */
import { createServer } from "node:http"
import { Deferred, Effect, Result, type Scope } from "effect"
import { randomHex } from "../../domain/random.ts"
import { oneLine } from "../../domain/text.ts"
import { McpError } from "../../services/mcp.ts"
import { listen, portOf } from "../system/listen.ts"

const DONE = "You can close this page, and go back to Tandem."
const NOT_OURS = "That is not the address that this sign-in leads back to."

export interface Callback {
  readonly url: string
  readonly state: string
  /** The authorisation code. */
  readonly code: Effect.Effect<string, McpError>
  readonly paste: (address: string) => Effect.Effect<void, McpError>
}

/** A fixed port belongs to a client that was registered beforehand, and those are registered with `localhost`. */
export const listenForCallback = Effect.fnUntraced(function* (
  fixedPort: number | undefined,
): Effect.fn.Return<Callback, McpError, Scope.Scope> {
  const state = yield* randomHex(32)
  const code = yield* Deferred.make<string, McpError>()

  /** Undefined if the address is no answer to this sign-in. */
  const answerIn = (address: string): Result.Result<string, McpError> | undefined => {
    const query = URL.parse(address.trim(), "http://localhost")?.searchParams
    if (query?.get("state") !== state) return undefined
    const [given, error] = [query.get("code"), query.get("error")]
    if (!error) return given ? Result.succeed(given) : undefined
    const why = oneLine([error, query.get("error_description")].filter(Boolean).join(": "), 300)
    return Result.fail(new McpError({ message: `The sign-in was refused (${why}).` }))
  }
  const take = (answer: Result.Result<string, McpError>): void =>
    void Deferred.doneUnsafe(code, Effect.fromResult(answer))

  const server = createServer(({ url = "" }, response) => {
    const answer = answerIn(url)
    const said = answer && Result.match(answer, { onSuccess: () => DONE, onFailure: ({ message }) => message })
    // Taking the answer may close the port, so the page goes out first.
    if (answer) response.once("close", () => take(answer))
    const headers = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" }
    response.writeHead(answer ? 200 : 400, headers).end(`${said ?? NOT_OURS}\n`)
  })
  yield* Effect.addFinalizer(() => Effect.sync(() => server.closeAllConnections()))
  yield* Effect.mapError(
    listen(server, fixedPort ?? 0),
    ({ message }) => new McpError({ message: `Could not wait for the browser: ${message}` }),
  )
  return {
    url: `http://${fixedPort ? "localhost" : "127.0.0.1"}:${portOf(server)}/callback`,
    state,
    code: Deferred.await(code),
    paste: (pasted) => {
      const answer = answerIn(pasted)
      return answer ? Effect.sync(() => take(answer)) : Effect.fail(new McpError({ message: NOT_OURS }))
    },
  }
})
