/** Recognises a PDF, whose bytes are of no use to a model as text even where they are all ASCII. */

/** Readers allow a kilobyte before the header. That counts only under a PDF's name, since text may quote a header. */
export const isPdf = (bytes: Uint8Array, name: string): boolean => {
  const start = Buffer.from(bytes.subarray(0, 1024)).toString("latin1")
  return (/\.pdf$/i.test(name) ? /%PDF-\d/ : /^(\xef\xbb\xbf)?\s*%PDF-\d/).test(start)
}
