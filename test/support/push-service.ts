/** A push service on loopback, with the browser's end of each subscription. It checks and decrypts by the RFCs alone. */
import { createDecipheriv, createECDH, createPublicKey, type ECDH, hkdfSync, randomBytes, verify } from "node:crypto"
import { EventEmitter, once } from "node:events"
import { createServer } from "node:http"
import { buffer } from "node:stream/consumers"

const derive = (secret: Buffer, salt: Buffer, info: Buffer | string, length: number) =>
  Buffer.from(hkdfSync("sha256", secret, salt, info, length))

/** RFC 8291, for a message of one record. */
const decrypt = (message: Buffer, own: ECDH, auth: Buffer) => {
  const salt = message.subarray(0, 16)
  const sender = message.subarray(21, 21 + message[20])
  const record = message.subarray(21 + message[20])
  const info = Buffer.concat([Buffer.from("WebPush: info\0"), own.getPublicKey(), sender])
  const secret = derive(own.computeSecret(sender), auth, info, 32)
  const key = derive(secret, salt, "Content-Encoding: aes128gcm\0", 16)
  const cipher = createDecipheriv("aes-128-gcm", key, derive(secret, salt, "Content-Encoding: nonce\0", 12))
  cipher.setAuthTag(record.subarray(-16))
  const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()])
  return padded.subarray(0, padded.lastIndexOf(2)).toString()
}

/** RFC 8292. Throws unless the key in the header signed the token. */
const senderIn = (authorization: string) => {
  const [, signed, signature, publicKey] = /^vapid t=(\S+)\.([\w-]+), k=([\w-]+)$/.exec(authorization)
  const point = Buffer.from(publicKey, "base64url")
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString("base64url"))
  const key = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } })
  if (!verify("sha256", Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" }, Buffer.from(signature, "base64url")))
    throw new Error("The token's signature is wrong.")
  return { publicKey, ...JSON.parse(Buffer.from(signed.split(".")[1], "base64url").toString()) }
}

export const startPushService = async () => {
  const arrivals = new EventEmitter()
  const inboxes = new Map()
  const server = createServer(
    (request, response) =>
      void buffer(request).then((body) => {
        const { inbox, own, auth } = inboxes.get(request.url)
        const text = decrypt(body, own, auth)
        const { headers } = request
        inbox.pushes.push({ text, alert: JSON.parse(text), headers, sender: senderIn(headers.authorization) })
        const status = inbox.statuses.shift() ?? 201
        if (status !== "hang") response.writeHead(status, { location: request.url }).end()
        return arrivals.emit("push")
      }),
  )
  await once(server.listen(0, "127.0.0.1"), "listening")
  const origin = `http://127.0.0.1:${server.address().port}`

  return {
    origin,
    /** `statuses` are the answers to its first pushes. */
    newInbox: (...statuses: Array<number | "hang">) => {
      const [own, auth, path] = [createECDH("prime256v1"), randomBytes(16), `/${inboxes.size}`]
      const keys = { p256dh: own.generateKeys("base64url"), auth: auth.toString("base64url") }
      const inbox = {
        subscription: { endpoint: origin + path, keys },
        statuses,
        pushes: [],
        bodies: () => inbox.pushes.map(({ alert }) => alert.body),
        /** Waits for the push with this number, from 1. */
        nth: async (n: number) => {
          while (inbox.pushes.length < n) await once(arrivals, "push")
          return inbox.pushes[n - 1]
        },
      }
      inboxes.set(path, { inbox, own, auth })
      return inbox
    },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  }
}
