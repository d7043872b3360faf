/** The web page's files. They are read once and looked up by name, so no request ever names a path on the disk. */
import { createHash } from "node:crypto"
import { readdir, readFile } from "node:fs/promises"
import type { IncomingMessage } from "node:http"
import { extname } from "node:path"
import { gzipSync } from "node:zlib"
import { Effect } from "effect"
import { messageOf } from "../../domain/text.ts"
import type { Reply } from "./routes.ts"

/** Beside the folder of the bundled command. */
const FOLDER = new URL("../web/", import.meta.url)

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".webmanifest": "application/manifest+json",
}

/** Browsers fetch the manifest and its icons without cookies, and the page that says how to pair needs its style. */
const PUBLIC = /^\/(manifest\.webmanifest|icon[\w-]*\.(svg|png)|style\.css)$/

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "manifest-src 'self'",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types worker",
].join("; ")

interface Asset {
  readonly type: string | undefined
  readonly plain: Buffer
  readonly gzipped: Buffer
  readonly etag: string
}

const readAsset = async (name: string): Promise<readonly [string, Asset]> => {
  const plain = await readFile(new URL(name, FOLDER))
  const etag = `W/"${createHash("sha256").update(plain).digest("base64url")}"`
  return [`/${name}`, { type: TYPES[extname(name)], plain, gzipped: gzipSync(plain, { level: 9 }), etag }]
}

const replyWith = ({ type, plain, gzipped, etag }: Asset, { headers }: IncomingMessage, status: 200 | 401): Reply => {
  const compresses = /\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))/i.test(headers["accept-encoding"] ?? "")
  return {
    status: status === 200 && headers["if-none-match"] === etag ? 304 : status,
    body: compresses ? gzipped : plain,
    headers: {
      "content-type": type,
      "content-security-policy": POLICY,
      "cross-origin-opener-policy": "same-origin",
      vary: "accept-encoding",
      ...(compresses && { "content-encoding": "gzip" }),
      ...(status === 200 ? { etag, "cache-control": "private, no-cache" } : { "www-authenticate": "Bearer" }),
    },
  }
}

/** Undefined for a request that is not for the page, or for a part of it that the caller may not have. */
export type Page = (request: IncomingMessage, path: string, isAuthorised: boolean) => Reply | undefined

/** A gateway whose page is missing still serves programs. */
export const loadPage: Effect.Effect<Page> = Effect.tryPromise({
  try: async () => new Map(await Promise.all((await readdir(FOLDER)).map(readAsset))),
  catch: messageOf,
}).pipe(
  Effect.match({
    onFailure:
      (why): Page =>
      (_, path, isAuthorised) =>
        path === "/" && isAuthorised ? { status: 500, body: `The web page cannot be read: ${why}\n` } : undefined,
    onSuccess:
      (assets): Page =>
      (request, path, isAuthorised) => {
        if (request.method !== "GET" && request.method !== "HEAD") return undefined
        const isOpen = isAuthorised || PUBLIC.test(path)
        if (!isOpen && path !== "/") return undefined
        const front = isOpen ? "/index.html" : "/unpaired.html"
        const asset = assets.get(path === "/" ? front : path)
        return asset && replyWith(asset, request, isOpen ? 200 : 401)
      },
  }),
)
