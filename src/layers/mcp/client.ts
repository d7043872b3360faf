/** The only module that knows the MCP SDK. */
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js"
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js"
import type { Transport as SdkTransport } from "@modelcontextprotocol/sdk/shared/transport.js"
import * as Sdk from "@modelcontextprotocol/sdk/types.js"
import { Effect, Fiber, FiberSet, Result, Schema, type Scope, Stream } from "effect"
import { imageBlock } from "../../domain/files/image.ts"
import { toJson } from "../../domain/json.ts"
import { MAX_LINE_BYTES, MCP_CALL_TIMEOUT_MS } from "../../domain/limits.ts"
import { lineSplitter } from "../../domain/lines.ts"
import { maybe } from "../../domain/maybe.ts"
import type { McpServerConfig } from "../../domain/mcp.ts"
import { textBlock, type UserBlock } from "../../domain/model/message.ts"
import { inert, messageOf, oneLine, tail } from "../../domain/text.ts"
import { Host } from "../../services/host.ts"
import { type McpConnection, McpError, type McpPrompt, type McpTool } from "../../services/mcp.ts"
import { Processes } from "../../services/processes.ts"
import { httpFetch } from "../system/http-fetch.ts"

const MAX_PAGES = 1000

/** The SDK's own stdio transport signals only the direct child, and cannot outlast a SIGKILL of the agent. */
const childTransport = Effect.fnUntraced(function* (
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

const toBlock = (content: Sdk.ContentBlock): UserBlock => {
  switch (content.type) {
    case "text":
      return textBlock(content.text)
    case "image":
      return imageBlock(content.data)
    case "resource":
      return "text" in content.resource ? textBlock(content.resource.text) : imageBlock(content.resource.blob)
    case "resource_link":
      return textBlock(`[${content.name}](${content.uri})`)
    default:
      return textBlock(`[${content.type} content left out]`)
  }
}

/** The SDK's own reading would refuse a whole result for one block of a kind that it does not know. */
const blocksOf = ({ content, structuredContent }: Sdk.Result): ReadonlyArray<UserBlock> => {
  const items: ReadonlyArray<unknown> = content ? [content].flat() : []
  const asText = (value: unknown): UserBlock => textBlock(JSON.stringify(toJson(value)))
  if (items.length === 0) return structuredContent ? [asText(structuredContent)] : []
  return items.map((item) => {
    const block = Sdk.ContentBlockSchema.safeParse(item)
    return block.success ? toBlock(block.data) : asText(item)
  })
}

const allPages = async <A>(
  page: (cursor?: string) => Promise<readonly [ReadonlyArray<A>, string | undefined]>,
): Promise<Array<A>> => {
  const items: Array<A> = []
  const cursors = new Set<string | undefined>()
  for (let cursor: string | undefined; !cursors.has(cursor) && cursors.size < MAX_PAGES;) {
    cursors.add(cursor)
    const [found, next] = await page(cursor)
    items.push(...found)
    cursor = next
  }
  return items
}

/** The SDK's own reading would refuse a whole list for one tool with an odd schema. */
const ToolPage = Schema.Struct({
  nextCursor: maybe(Schema.String),
  tools: Schema.Array(
    Schema.Struct({
      name: Schema.String,
      description: maybe(Schema.String),
      inputSchema: Schema.optional(Schema.Unknown),
      annotations: maybe(Schema.Struct({ readOnlyHint: Schema.optional(Schema.Unknown) })),
    }),
  ),
})

const listTools = (client: Client): Promise<ReadonlyArray<McpTool>> =>
  allPages(async (cursor) => {
    const page = Schema.decodeUnknownSync(ToolPage)(
      await client.request({ method: "tools/list", params: { cursor } }, Sdk.ResultSchema),
    )
    const tools = page.tools.map(({ name, description, inputSchema, annotations }) => ({
      name,
      description: description ?? "",
      schema: toJson(inputSchema),
      readOnly: annotations?.readOnlyHint === true,
    }))
    return [tools, page.nextCursor ?? undefined]
  })

const listPrompts = (client: Client): Promise<ReadonlyArray<McpPrompt>> =>
  allPages(async (cursor) => {
    const page = await client.listPrompts({ cursor })
    const prompts = page.prompts.map(({ name, description = "", arguments: parameters = [] }) => ({
      name,
      description,
      parameters: parameters.map((parameter) => parameter.name),
    }))
    return [prompts, page.nextCursor]
  })

/** The SDK leaves a call waiting when its stream breaks. Closing the client fails the call at once. */
const closeWhenUnreachable = (client: Client): void => {
  let check: Promise<unknown> | undefined
  // oxlint-disable-next-line unicorn/prefer-add-event-listener -- the SDK has no events
  client.onerror = () => {
    check ??= client
      .ping()
      .catch((error: unknown) => (error instanceof Sdk.McpError ? undefined : client.close()))
      .finally(() => (check = undefined))
  }
}

export const connect = Effect.fnUntraced(function* (
  server: McpServerConfig,
  cwd: string,
): Effect.fn.Return<McpConnection, McpError, Host | Processes | Scope.Scope> {
  const host = yield* Host
  const client = new Client({ name: "tandem", version: host.version })
  let log = ""
  let isOpen = true
  let tools: ReadonlyArray<McpTool> = []
  let prompts: ReadonlyArray<McpPrompt> = []

  const secrets = Object.values(server.type === "stdio" ? server.env : server.headers).filter(
    (value) => value.length >= 4,
  )
  const fail = (error: unknown): McpError => {
    const lastWords = isOpen || log.trim() === "" ? "" : ` It last logged: ${inert(log)}`
    const message = secrets.reduce((text, value) => text.replaceAll(value, "[redacted]"), messageOf(error) + lastWords)
    return new McpError({ message: oneLine(message, 600) })
  }
  const attempt = <A>(call: (signal: AbortSignal) => Promise<A>): Effect.Effect<A, McpError> =>
    Effect.tryPromise({
      try: call,
      catch: (error) => {
        // Anything but the server's own answer means that the connection is no longer to be trusted.
        if (!(error instanceof Sdk.McpError) && server.type !== "stdio") isOpen = false
        return fail(error)
      },
    })

  const transport =
    server.type === "stdio"
      ? yield* Effect.mapError(
          childTransport(server, cwd, (text) => (log = tail(log + text, 2000))),
          fail,
        )
      : yield* Effect.try({
          try: (): SdkTransport => {
            const Remote = server.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport
            return new Remote(new URL(server.url), {
              requestInit: { headers: server.headers },
              fetch: httpFetch(host.env),
            })
          },
          catch: fail,
        })

  const refresh = async (): Promise<void> => {
    const offers = client.getServerCapabilities()
    if (offers?.tools) tools = await listTools(client)
    if (offers?.prompts) prompts = await listPrompts(client).catch(() => [])
  }
  // oxlint-disable-next-line unicorn/prefer-add-event-listener -- the SDK has no events
  client.onclose = () => (isOpen = false)
  client.setNotificationHandler(Sdk.ToolListChangedNotificationSchema, refresh)
  client.setNotificationHandler(Sdk.PromptListChangedNotificationSchema, refresh)
  yield* Effect.addFinalizer(() => Effect.ignore(attempt(() => client.close())))
  yield* attempt(() => client.connect(transport).then(refresh))
  if (server.type !== "stdio") closeWhenUnreachable(client)

  return {
    instructions: client.getInstructions()?.trim() || undefined,
    tools: () => tools,
    prompts: () => prompts,
    isOpen: () => isOpen,
    call: (name, input) =>
      attempt(async (signal) => {
        const request = { method: "tools/call", params: { name, arguments: input } } as const
        const result = await client.request(request, Sdk.ResultSchema, { signal, timeout: MCP_CALL_TIMEOUT_MS })
        return { blocks: blocksOf(result), failed: result.isError === true }
      }),
    prompt: (name, input) =>
      attempt(async (signal) =>
        (await client.getPrompt({ name, arguments: input }, { signal })).messages.map(({ content }) =>
          toBlock(content),
        ),
      ),
  }
})
