/** `fetch` over `httpRequest`, for the libraries that take one. */
import type { IncomingMessage } from "node:http"
import type { Environment } from "../../services/host.ts"
import { httpRequest } from "./http-request.ts"

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>

const toResponse = (incoming: IncomingMessage): Response => {
  const { statusCode: status = 502, headersDistinct } = incoming
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) => values.map((value) => [name, value]))
  if ([204, 205, 304].includes(status)) {
    incoming.resume()
    return new Response(null, { status, headers })
  }
  const chunks: AsyncIterator<Uint8Array> = incoming[Symbol.asyncIterator]()
  const body = new ReadableStream<Uint8Array>({
    pull: async (controller) => {
      const next = await chunks.next()
      if (next.done) controller.close()
      else controller.enqueue(next.value)
    },
    cancel: () => void incoming.destroy(),
  })
  return new Response(body, { status, headers })
}

export const httpFetch =
  (env: Environment, silenceMs = 0, atMostOnce = false): Fetch =>
  async (input, { method, headers, body, signal, redirect } = {}) =>
    toResponse(
      await httpRequest(new URL(input instanceof Request ? input.url : input), {
        method,
        headers: Object.fromEntries(new Headers(headers)),
        body:
          typeof body === "string" || body instanceof Uint8Array || !body
            ? (body ?? undefined)
            : Buffer.from(await new Response(body).arrayBuffer()),
        signal: signal ?? undefined,
        env,
        silenceMs,
        atMostOnce,
        redirectsLeft: redirect === "manual" ? 0 : undefined,
      }),
    )
