/**
 * One connection to an MCP server, by the SDK's client. A failure names its cause and holds no secret. It has the reason
 * `expired` only if the server refused the request without running it.
 */
import { setImmediate, setTimeout } from "node:timers/promises"
import { pathToFileURL } from "node:url"
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import * as Sdk from "@modelcontextprotocol/sdk/types.js"
import { Effect, FiberSet, type Scope } from "effect"
import { type Elicitation, isWebAddress } from "../../domain/mcp/elicitation.ts"
import type { McpServerConfig } from "../../domain/mcp/servers.ts"
import { textBlock } from "../../domain/model/message.ts"
import { basename } from "../../domain/path.ts"
import { inert, messageOf, oneLine, tail } from "../../domain/text.ts"
import { Host } from "../../services/host.ts"
import {
  type McpCaller,
  type McpConnection,
  McpError,
  type McpHost,
  type McpPrompt,
  type McpResult,
  type McpTool,
} from "../../services/mcp.ts"
import { Redactor } from "../../services/redactor.ts"
import { type Calls, makeCalls } from "./calls.ts"
import { childTransport } from "./child-transport.ts"
import { blocksOf, contentsBlock, linksToResource, namedContents, toBlocks } from "./content.ts"
import { hasAnyResource, listPrompts, listResources, listTools } from "./listings.ts"
import type { LoginServices } from "./logins.ts"
import { Refusal, type Remote, remoteTransport } from "./remote-transport.ts"
import { newerRevisionIn } from "./revision.ts"

/** A server that is slow to list its resources holds nothing up for longer. They join when it has. */
const RESOURCES_WAIT_MS = 1000
const CAPABILITIES: Sdk.ClientCapabilities = { roots: { listChanged: true }, elicitation: { form: {}, url: {} } }

const openTransport = Effect.fnUntraced(function* (
  server: McpServerConfig,
  cwd: string,
  onLog: (text: string) => void,
) {
  if (server.type === "stdio") return { transport: yield* childTransport(server, cwd, onLog), remote: undefined }
  const remote = yield* remoteTransport(server)
  return { transport: remote.transport, remote }
})

const toElicitation = (params: Sdk.ElicitRequestParams): Elicitation => {
  if (params.mode !== "url") return { mode: "form", message: params.message, schema: params.requestedSchema }
  if (!isWebAddress(params.url))
    throw new Sdk.McpError(Sdk.ErrorCode.InvalidParams, "Only http:// and https:// addresses are opened")
  return { mode: "url", message: params.message, url: new URL(params.url).href, id: params.elicitationId }
}

/** Answers what the server asks of its client. */
const serve = Effect.fnUntraced(function* (client: Client, host: McpHost, calls: Calls) {
  const run = yield* FiberSet.makeRuntimePromise()
  client.setRequestHandler(Sdk.ListRootsRequestSchema, () => ({
    roots: host.roots().map((path) => ({ uri: pathToFileURL(path).href, name: basename(path) })),
  }))
  client.setRequestHandler(Sdk.ElicitRequestSchema, async ({ params }, { signal }) => ({
    ...(await run(calls.elicit(toElicitation(params)), { signal })),
  }))
  client.setNotificationHandler(Sdk.ElicitationCompleteNotificationSchema, ({ params }) =>
    run(host.linkDone?.(params.elicitationId) ?? Effect.void),
  )
})

/** The SDK leaves a call waiting when its stream breaks. Closing the client fails the call at once. */
const closeWhenUnreachable = (client: Client, remote: Remote): void => {
  let check: Promise<unknown> | undefined
  const close = async (error: unknown): Promise<void> => {
    if (error instanceof Sdk.McpError) return
    // A call that is about to be refused too can still be sent again.
    if (error instanceof Refusal) await remote.delivered().then(() => setImmediate())
    await client.close()
  }
  // oxlint-disable-next-line unicorn/prefer-add-event-listener -- the SDK has no events
  client.onerror = (error) => {
    if (error instanceof Refusal) return
    check ??= client
      .ping()
      .catch(close)
      .finally(() => (check = undefined))
  }
}

/**
 * The protocol has a 404 for a session that has ended. Servers also send 400, 401 and others, which can have other
 * causes, so those count only if a ping is refused in the same way.
 */
const hasExpired = async (client: Client, { status }: Refusal): Promise<boolean> =>
  status === 404 ||
  (status !== 429 &&
    client.ping().then(
      () => false,
      (error: unknown) => (error instanceof Refusal ? error.status === status : client.transport === undefined),
    ))

/** A call that the server will take only after the user has been to some pages. */
const askToVisit = Effect.fnUntraced(function* (error: Sdk.UrlElicitationRequiredError, caller: McpCaller) {
  const pages = error.elicitations.filter(({ url }) => isWebAddress(url)).map(toElicitation)
  const answers = yield* Effect.forEach(pages, caller.elicit)
  const agreed = pages.length > 0 && answers.every(({ action }) => action === "accept")
  const next = agreed ? "The user has opened it. Call again once they have finished." : "It was not opened."
  const text = `Not run: the server first needs the user at a web page. ${pages.map(({ message }) => message).join(" ")}\n${next}`
  return { blocks: [textBlock(text)], failed: true }
})

export const connect = Effect.fnUntraced(function* (
  server: McpServerConfig,
  host: McpHost,
): Effect.fn.Return<McpConnection, McpError, LoginServices | Scope.Scope> {
  const { version } = yield* Host
  const { redact } = yield* Redactor
  const client = new Client({ name: "tandem", version }, { capabilities: CAPABILITIES })
  const calls = yield* makeCalls
  const requests = new Set<Promise<unknown>>()
  let log = ""
  let state: "starting" | "open" | "expired" | "closed" = "starting"
  let tools: ReadonlyArray<McpTool> = []
  let prompts: ReadonlyArray<McpPrompt> = []
  let hasResources = false

  // Any value that the user gave may be a secret. The project's folder is one that Tandem adds.
  const secrets = Object.entries(server.type === "stdio" ? server.env : server.headers).flatMap(([name, value]) =>
    value.length >= 4 && name !== "CLAUDE_PROJECT_DIR" ? [value] : [],
  )
  const fail = (error: unknown, reason?: McpError["reason"]): McpError => {
    const hasLastWords = state === "closed" && log.trim() !== ""
    const told = hasLastWords ? `${messageOf(error).replace(/\.$/, "")}. It last logged: ${log}` : messageOf(error)
    const words = secrets.reduce((text, value) => text.replaceAll(value, "[redacted]"), told)
    const wantsSignIn = error instanceof Refusal ? error.wantsSignIn : error instanceof McpError && error.reason
    return new McpError({
      message: oneLine(inert(redact(words)), 600),
      reason: reason ?? (wantsSignIn ? "sign_in" : undefined),
    })
  }

  const onLog = (text: string): void => void (log = tail(log + text, 2000))
  const { transport, remote } = yield* Effect.mapError(openTransport(server, host.cwd, onLog), fail)

  const explain = async (error: unknown): Promise<never> => {
    const hasSession = server.type === "sse" || transport.sessionId !== undefined
    if (error instanceof Refusal && hasSession && (await hasExpired(client, error))) {
      state = "expired"
      // After a server's own error, the request may have run.
      throw fail(error, error.status < 500 ? "expired" : undefined)
    }
    // Anything but the server's own answer means that the connection is no longer to be trusted.
    if (remote && !(error instanceof Sdk.McpError || error instanceof Refusal)) state = "closed"
    throw fail(error)
  }
  const attempt = <A>(send: (signal: AbortSignal) => Promise<A>): Effect.Effect<A, McpError> =>
    Effect.tryPromise({
      try: (signal) => {
        if (state !== "open") return Promise.reject(fail("the connection has ended", remote && "expired"))
        const request = send(signal).catch(explain)
        requests.add(request)
        return request.finally(() => requests.delete(request))
      },
      catch: (error) => (error instanceof McpError ? error : fail(error)),
    })

  const offers = (): Sdk.ServerCapabilities => client.getServerCapabilities() ?? {}
  const readTools = async (): Promise<void> => void (tools = offers().tools ? await listTools(client) : [])
  const readPrompts = async (): Promise<void> =>
    void (prompts = offers().prompts ? await listPrompts(client).catch(() => prompts) : [])
  const readResources = async (): Promise<void> => {
    if (hasResources || !offers().resources) return
    const found = hasAnyResource(client).then((any) => void (hasResources ||= any))
    await Promise.race([found, setTimeout(RESOURCES_WAIT_MS, undefined, { ref: false })])
  }

  /** One reading at a time, so that an older list never replaces a newer. Those that wait for their turn are one. */
  let reading: Promise<unknown> = Promise.resolve()
  const waiting = new Set<() => Promise<void>>()
  const reread = (read: () => Promise<void>) => (): void => {
    if (waiting.has(read)) return
    waiting.add(read)
    reading = reading
      .then(() => waiting.delete(read))
      .then(read)
      .catch(() => {})
  }
  client.setNotificationHandler(Sdk.ToolListChangedNotificationSchema, reread(readTools))
  client.setNotificationHandler(Sdk.PromptListChangedNotificationSchema, reread(readPrompts))
  client.setNotificationHandler(Sdk.ResourceListChangedNotificationSchema, reread(readResources))
  // oxlint-disable-next-line unicorn/prefer-add-event-listener -- the SDK has no events
  client.onclose = () => (state = "closed")
  yield* serve(client, host, calls)

  // The connection that replaces an expired one does not cut off the calls that are still on their way here.
  const close = async (): Promise<void> => {
    if (state === "expired") await Promise.allSettled(requests)
    await client.close().catch(() => {})
  }
  yield* Effect.addFinalizer(() => Effect.promise(close))

  yield* Effect.tryPromise({
    try: () => client.connect(transport),
    catch: (error) => {
      const newer = newerRevisionIn(error)
      return newer ? new McpError({ message: newer }) : fail(remote?.streamRefusal() ?? error)
    },
  })
  const first = reading.then(() => Promise.all([readTools(), readPrompts(), readResources()]))
  reading = first.catch(() => {})
  yield* Effect.tryPromise({ try: () => first, catch: fail })
  if (client.transport) state = "open"
  if (remote) closeWhenUnreachable(client, remote)

  /** Over HTTP, word of a change comes on a stream of its own, which may be read just after the result. */
  const changesTakenIn = Effect.promise(() => setImmediate().then(() => reading))

  const call: McpConnection["call"] = (name, input, caller) =>
    calls
      .run(caller, (options) =>
        attempt((signal) =>
          client
            .request({ method: "tools/call", params: { name, arguments: input } }, Sdk.ResultSchema, {
              ...options,
              signal,
            })
            .catch((error: unknown) =>
              error instanceof Sdk.UrlElicitationRequiredError ? error : Promise.reject(error),
            ),
        ),
      )
      .pipe(
        Effect.flatMap((result): Effect.Effect<McpResult> => {
          if (result instanceof Sdk.UrlElicitationRequiredError) return askToVisit(result, caller)
          // A link may lead to a resource that no list has.
          hasResources ||= offers().resources !== undefined && linksToResource(result)
          return Effect.as(changesTakenIn, { blocks: blocksOf(result), failed: result.isError === true })
        }),
      )

  return {
    instructions: client.getInstructions()?.trim() || undefined,
    tools: () => tools,
    prompts: () => prompts,
    hasResources: () => hasResources,
    isOpen: () => state === "open",
    call,
    resource: (uri, caller) =>
      calls.run(caller, (options) =>
        attempt(async (signal) => {
          if (uri === undefined) return { blocks: [textBlock(await listResources(client, signal))], failed: false }
          const { contents } = await client.readResource({ uri }, { ...options, signal })
          return {
            blocks: contents.length > 1 ? contents.flatMap(namedContents) : contents.map(contentsBlock),
            failed: false,
          }
        }),
      ),
    prompt: (name, input) =>
      attempt(async (signal) =>
        (await client.getPrompt({ name, arguments: input }, { signal })).messages.flatMap(({ content }) =>
          toBlocks(content),
        ),
      ),
    rootsChanged: Effect.sync(() => void client.sendRootsListChanged().catch(() => {})),
  }
})
