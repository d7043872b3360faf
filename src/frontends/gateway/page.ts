/** The web page's routes. Its files are read once and each gets a route, so no request names a path on the disk. */
import { createHash } from "node:crypto"
import { extname } from "node:path"
import { fileURLToPath } from "node:url"
import { gzipSync } from "node:zlib"
import { Effect } from "effect"
import { HttpRouter, HttpServerResponse } from "effect/http"
import { join } from "../../domain/path.ts"
import { Disk } from "../../services/disk.ts"
import type { Headers } from "./guard.ts"
import { type HttpResponse, plainText } from "./responses.ts"

/** Beside the folder of the bundled command. */
const FOLDER = fileURLToPath(new URL("../web", import.meta.url))

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".webmanifest": "application/manifest+json",
}

/** Browsers fetch the manifest and its icons without cookies, and the page that says how to pair needs its style. */
const PUBLIC = /^(manifest\.webmanifest|icon[\w-]*\.(svg|png)|style\.css)$/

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

const ACCEPTS_GZIP = /\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))/i

interface Asset {
  readonly name: string
  readonly plain: Buffer
  readonly gzipped: Buffer
  readonly etag: string
}

const assetOf = (name: string, plain: Buffer): Asset => {
  const etag = `W/"${createHash("sha256").update(plain).digest("base64url")}"`
  return { name, plain, gzipped: gzipSync(plain, { level: 9 }), etag }
}

const responseOf = ({ name, plain, gzipped, etag }: Asset, status: 200 | 401, headers: Headers): HttpResponse => {
  const compresses = ACCEPTS_GZIP.test(headers["accept-encoding"] ?? "")
  return HttpServerResponse.uint8Array(compresses ? gzipped : plain, {
    status: status === 200 && headers["if-none-match"] === etag ? 304 : status,
    contentType: TYPES[extname(name)],
    headers: {
      "content-security-policy": POLICY,
      "cross-origin-opener-policy": "same-origin",
      vary: "accept-encoding",
      ...(compresses && { "content-encoding": "gzip" }),
      ...(status === 200 ? { etag, "cache-control": "private, no-cache" } : { "www-authenticate": "Bearer" }),
    },
  })
}

const assetRoute = (path: `/${string}`, asset: Asset, status: 200 | 401): HttpRouter.Route =>
  HttpRouter.route("GET", path, ({ headers }) => Effect.succeed(responseOf(asset, status, headers)))

/** The pairing page, with the notice that it otherwise hides. */
const withNotice = ({ name, plain }: Asset): Asset =>
  assetOf(name, Buffer.from(plain.toString().replace('role="alert" hidden', 'role="alert"')))

export interface PageRoutes {
  readonly routes: ReadonlyArray<HttpRouter.Route>
  /** For a browser that has not been paired. */
  readonly publicRoutes: ReadonlyArray<HttpRouter.Route>
  /** For a pairing link that has expired or been used. */
  readonly expired: (headers: Headers) => HttpResponse
}

const EXPIRED = plainText(401, "This pairing link has expired or been used. `tandem pair` gives a new one.\n")

const pageOf = (assets: ReadonlyArray<Asset>): PageRoutes => {
  const byName = (asset: Asset): HttpRouter.Route => assetRoute(`/${asset.name}`, asset, 200)
  const atRoot = (name: string, status: 200 | 401): ReadonlyArray<HttpRouter.Route> =>
    assets.filter((asset) => asset.name === name).map((asset) => assetRoute("/", asset, status))
  const [expired] = assets.filter(({ name }) => name === "unpaired.html").map(withNotice)
  return {
    expired: (headers) => (expired ? responseOf(expired, 401, headers) : EXPIRED),
    routes: [...atRoot("index.html", 200), ...assets.map(byName)],
    publicRoutes: [...atRoot("unpaired.html", 401), ...assets.filter(({ name }) => PUBLIC.test(name)).map(byName)],
  }
}

/** A gateway whose page is missing still serves programs. */
const missingPage = (why: string): PageRoutes => ({
  routes: [HttpRouter.route("*", "/", plainText(500, `The web page cannot be read: ${why}\n`))],
  publicRoutes: [],
  expired: () => EXPIRED,
})

export const loadPage: Effect.Effect<PageRoutes, never, Disk> = Effect.gen(function* () {
  const disk = yield* Disk
  const assets: Array<Asset> = []
  for (const name of yield* disk.list(FOLDER)) {
    const bytes = yield* disk.read(join(FOLDER, name), Infinity)
    if (bytes) assets.push(assetOf(name, Buffer.from(bytes)))
  }
  return assets.length > 0 ? pageOf(assets) : missingPage(`no files were found in ${FOLDER}.`)
}).pipe(Effect.catch(({ message }) => Effect.succeed(missingPage(message))))
