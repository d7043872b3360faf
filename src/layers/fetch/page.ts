/** A response as text that the model can use, in bounded memory. */
import { isPdf } from "../../domain/files/pdf.ts"
import { isBinary } from "../../domain/files/text-file.ts"
import { MAX_PAGE_BYTES, MAX_PDF_BYTES } from "../../domain/limits.ts"
import type { Host } from "../../services/host.ts"
import type { Page } from "../../services/web.ts"
import { httpFetch } from "../system/http-fetch.ts"
import { orUndefined } from "../system/syscalls.ts"
import { ACCEPTED_CODINGS, decoded } from "./codings.ts"
import { htmlToMarkdown } from "./markdown.ts"

const ACCEPT = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.1"

/** Up to the limit and one chunk more, counted after decompressing. */
const readStart = async ({ body, headers }: Response, name: string): Promise<Buffer> => {
  const chunks: Array<Uint8Array> = []
  let [size, limit] = [0, MAX_PAGE_BYTES]
  for await (const chunk of body ? decoded(body, headers.get("content-encoding") ?? "") : []) {
    chunks.push(chunk)
    size += chunk.length
    if (size > limit && limit < MAX_PDF_BYTES && isPdf(Buffer.concat(chunks), name)) limit = MAX_PDF_BYTES
    if (size > limit) break
  }
  return Buffer.concat(chunks)
}

const decode = (bytes: Buffer, type: string): string => {
  // Only HTML names its own encoding. Other text may just be talking about one.
  const head = type === "" || /html/i.test(type) ? bytes.subarray(0, 1024).toString("latin1") : ""
  const [, charset] = /charset=["']?([\w-]+)/i.exec(`${type} ${head}`) ?? []
  return (orUndefined(() => new TextDecoder(charset)) ?? new TextDecoder()).decode(bytes)
}

export const getPage = async (url: URL, { env, version }: Host["Service"], signal: AbortSignal): Promise<Page> => {
  const response = await httpFetch(env)(url, {
    signal,
    redirect: "manual",
    headers: { accept: ACCEPT, "accept-encoding": ACCEPTED_CODINGS, "user-agent": `Tandem/${version}` },
  })
  const { status, headers } = response
  const location = status >= 300 && status < 400 && headers.get("location")
  if (location) {
    await response.body?.cancel()
    return { _tag: "Moved", to: new URL(location, url) }
  }

  const type = headers.get("content-type") ?? ""
  const name = /^application\/pdf/i.test(type) ? ".pdf" : url.pathname
  const bytes = await readStart(response, name)
  if (isPdf(bytes, name)) return { _tag: "Pdf", bytes }
  if (
    /^(image\/(?!svg)|audio|video|font|application\/(pdf|zip))/i.test(type) ||
    (isBinary(bytes) && !/utf-16/i.test(type))
  ) {
    throw new Error(`it is not text (${type || "no content type"})`)
  }
  const text = decode(bytes.subarray(0, MAX_PAGE_BYTES), type)
  const isHtml = type ? /html/i.test(type) : /^\s*<(!doctype html|html)/i.test(text)
  const note = bytes.length > MAX_PAGE_BYTES ? `\n\n[Only the first ${MAX_PAGE_BYTES} bytes were read.]` : ""
  return { _tag: "Found", status, text: (isHtml ? htmlToMarkdown(text) : text) + note }
}
