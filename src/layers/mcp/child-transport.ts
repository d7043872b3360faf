/** A stdio server. The SDK's own transport signals only the direct child, and cannot outlast a SIGKILL of the agent. */
import type { Transport as SdkTransport } from "@modelcontextprotocol/sdk/shared/transport.js"
import * as Sdk from "@modelcontextprotocol/sdk/types.js"
import { Effect, Fiber, FiberSet, Result, Stream } from "effect"
import { MAX_LINE_BYTES } from "../../domain/limits.ts"
import { lineSplitter } from "../../domain/lines.ts"
import type { McpServerConfig } from "../../domain/mcp/servers.ts"
import { Processes } from "../../services/processes.ts"

export const childTransport = Effect.fnUntraced(function* (
  server: Extract<McpServerConfig, { type: "stdio" }>,
  cwd: string,
  onLog: (text: string) => void,
) {
  const processes = yield* Processes
  const child = yield* processes.spawn({ cwd, ...server, stdin: "open" })
  const run = yield* FiberSet.makeRuntime()
  const splitter = lineSplitter(MAX_LINE_BYTES)
  const logging = run(Stream.runForEach(Stream.decodeText(child.stderr), (text) => Effect.sync(() => onLog(text))))
  const receive = (chunk: Uint8Array): void => {
    for (const line of splitter.push(chunk)) {
      if (typeof line !== "string") return transport.onclose?.()
      // Many servers print a banner on stdout.
      const message = Result.try(() => Sdk.JSONRPCMessageSchema.parse(JSON.parse(line)))
      if (Result.isSuccess(message)) transport.onmessage?.(message.success)
    }
  }
  const transport: SdkTransport = {
    start: async () =>
      void run(
        Stream.runForEach(child.stdout, (chunk) => Effect.sync(() => receive(chunk))).pipe(
          Effect.raceFirst(Effect.andThen(child.exit, Effect.sleep(100))),
          Effect.andThen(Effect.timeoutOption(Fiber.await(logging), 100)),
          Effect.ensuring(Effect.sync(() => transport.onclose?.())),
        ),
      ),
    send: async (message) => void run(child.write(`${JSON.stringify(message)}\n`)),
    close: async () => transport.onclose?.(),
  }
  return transport
})
