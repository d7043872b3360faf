/** A stand-in for the user's own proxy, on loopback. It is also every site behind it, over HTTP and through CONNECT. */
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import * as http from "node:http"
import * as https from "node:https"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import type { Sandbox } from "./sandbox.ts"

/** It is the only name that the certificate is for. */
export const SECURE_HOST = "secure.test"

export const startUserProxy = async (box: Sandbox) => {
  const [key, certificate] = ["key.pem", "certificate.pem"].map((name) => join(box.home, name))
  const subject = `-subj /CN=${SECURE_HOST} -addext subjectAltName=DNS:${SECURE_HOST}`
  const options = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 ${subject}`.split(" ")
  execFileSync("openssl", [...options, "-keyout", key, "-out", certificate], { stdio: "pipe" })

  /** Bodies by address. */
  const pages: Record<string, string | Buffer> = {}
  const requests: Array<{ url: string; headers: http.IncomingHttpHeaders }> = []
  const answer = (url: string, { headers }: http.IncomingMessage, response: http.ServerResponse) => {
    requests.push({ url, headers })
    response.writeHead(url in pages ? 200 : 404, { "content-type": "text/html" }).end(pages[url])
  }
  const secure = https.createServer(
    { key: fs.readFileSync(key), cert: fs.readFileSync(certificate) },
    (request, response) => answer(`https://${request.headers.host}${request.url}`, request, response),
  )
  const server = http.createServer((request, response) =>
    answer(new URL(request.url, `http://${request.headers.host}`).href, request, response),
  )
  server.on("connect", ({ url }, socket) => {
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n")
    const site = url.endsWith(":443") ? secure : server
    site.emit("connection", socket)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())

  const { port } = server.address()
  const url = `http://me:proxy-password@127.0.0.1:${port}`
  Object.assign(box.variables, { HTTP_PROXY: url, HTTPS_PROXY: url, CURL_CA_BUNDLE: certificate })
  return { port, certificate, pages, requests }
}
