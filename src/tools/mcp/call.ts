/** A request to an MCP server as a tool call: its progress goes on the card, and its questions to the user. */
import { Effect, Queue } from "effect"
import type { Elicitation } from "../../domain/mcp/elicitation.ts"
import type { EventOf } from "../../domain/session/events.ts"
import { oneLine } from "../../domain/text.ts"
import type { McpCaller, McpConnection, McpError, McpResult } from "../../services/mcp.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"
import type { McpServer } from "../../services/session/mcp-servers.ts"
import { ToolError } from "../../services/tool-error.ts"
import type { Outcome } from "../../services/tool-runner.ts"
import { type Conversation, record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"

const PROGRESS_EVERY_MS = 100
/** Each line of progress waits this much longer, so that a flood adds little to the log. */
const PROGRESS_SLOWDOWN_MS = 20

const unansweredNote = (request: Elicitation): string =>
  `[The server asked the user${request.mode === "url" ? ` to open ${request.url}` : ""}: "${oneLine(request.message, 500)}". Nobody could answer here, so that was declined.]`

export const runOnServer = Effect.fnUntraced(function* (
  server: McpServer,
  started: EventOf<"CallStarted">,
  request: (connection: McpConnection, caller: McpCaller) => Effect.Effect<McpResult, McpError>,
): Effect.fn.Return<Outcome, ToolError, Conversation | FrontEnds | TurnConfig> {
  const frontEnds = yield* FrontEnds
  const { prompter } = yield* TurnConfig
  const latest = yield* Queue.sliding<string>(1)
  const notes: Array<string> = []

  const showProgress = Effect.gen(function* () {
    for (let shown = 0; ; shown++) {
      yield* record({ _tag: "CallOutput", id: started.id, text: `${yield* Queue.take(latest)}\n` })
      yield* Effect.sleep(PROGRESS_EVERY_MS + shown * PROGRESS_SLOWDOWN_MS)
    }
  })
  const caller: McpCaller = {
    progress: (line) => void Queue.offerUnsafe(latest, line),
    elicit: Effect.fnUntraced(function* (asked) {
      const { putElicitation } = yield* Effect.promise(() => import("./elicitation.ts"))
      const answer = yield* frontEnds.oneAtATime(
        frontEnds.poll(prompter, { kind: "form", title: started.title }, (frontEnd) =>
          putElicitation(frontEnd, server.name, started, asked),
        ),
      )
      if (!answer) notes.push(unansweredNote(asked))
      return answer ?? { action: "decline" }
    }),
  }

  const { blocks, failed } = yield* server
    .use((connection) => request(connection, caller))
    .pipe(
      Effect.mapError(
        ({ message }) =>
          new ToolError({ message: [`The MCP server "${server.name}" failed: ${message}`, ...notes].join("\n") }),
      ),
      // A log that cannot be written ends the turn when the result is recorded.
      Effect.raceFirst(Effect.andThen(Effect.ignore(showProgress), Effect.never)),
    )
  const texts = blocks.flatMap((block) => (block.type === "text" ? [block.text] : []))
  return { failed, text: [...texts, ...notes].join("\n"), images: blocks.filter((block) => block.type === "image") }
})
