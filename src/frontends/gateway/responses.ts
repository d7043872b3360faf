/** What the gateway's responses have in common. */
import { HttpServerResponse } from "effect/http"

export type HttpResponse = HttpServerResponse.HttpServerResponse

const DEFAULT_HEADERS = {
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
}

/** A header that the response already has is kept. */
export const withDefaultHeaders = (response: HttpResponse): HttpResponse =>
  HttpServerResponse.setHeaders(response, { ...DEFAULT_HEADERS, ...response.headers })

export const plainText = (status: number, text: string, headers: Record<string, string> = {}): HttpResponse =>
  HttpServerResponse.text(text, { status, headers, contentType: "text/plain; charset=utf-8" })
