/** Splits bytes into lines at LF alone. Memory is bounded by the limit, whatever arrives. */

/** Stands for a line that was over the limit. */
export const TOO_LONG: unique symbol = Symbol("too long")
export type Line = string | typeof TOO_LONG

export interface LineSplitter {
  readonly push: (chunk: Uint8Array) => Array<Line>
  /** What is left after the last line feed. */
  readonly end: () => Array<Line>
}

const LF = 10

export const lineSplitter = (maxBytes: number): LineSplitter => {
  let pieces: Array<Buffer> = []
  let size = 0

  const finish = (last: Buffer): Line => {
    let line: Line = TOO_LONG
    if (size + last.length <= maxBytes) line = (size === 0 ? last : Buffer.concat([...pieces, last])).toString()
    pieces = []
    size = 0
    return line
  }

  return {
    push: (chunk) => {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
      const lines: Array<Line> = []
      let start = 0
      for (let end = bytes.indexOf(LF); end >= 0; end = bytes.indexOf(LF, start)) {
        const isWhole = size === 0 && end - start <= maxBytes
        lines.push(isWhole ? bytes.toString("utf8", start, end) : finish(bytes.subarray(start, end)))
        start = end + 1
      }
      size += bytes.length - start
      if (size > maxBytes) pieces = []
      else if (start < bytes.length) pieces.push(bytes.subarray(start))
      return lines
    },
    end: () => (size > 0 ? [finish(Buffer.alloc(0))] : []),
  }
}
