/**
 * Encodes a model as GGUF version 3, the file format of llama.cpp and Ollama: a header of typed metadata and tensor
 * descriptions, then the tensors' data. Numbers are little-endian, and the only tensors are matrices of 32-bit floats.
 */

const VERSION = 3
const ALIGNMENT = 32
const VALUE_TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 }
const FLOAT32_TENSOR = 0

const fixedSize =
  (size: number, write: (bytes: Buffer, value: number) => void) =>
  (value: number): Buffer => {
    const bytes = Buffer.alloc(size)
    write(bytes, value)
    return bytes
  }

const u32 = fixedSize(4, (bytes, value) => bytes.writeUInt32LE(value))
const i32 = fixedSize(4, (bytes, value) => bytes.writeInt32LE(value))
const f32 = fixedSize(4, (bytes, value) => bytes.writeFloatLE(value))
const u64 = fixedSize(8, (bytes, value) => bytes.writeBigUInt64LE(BigInt(value)))
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)])
const padded = (bytes: Buffer) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT)

/** A value of the metadata. Readers insist on each key's own type, so it cannot be inferred from a number. */
export interface Value {
  readonly type: number
  readonly bytes: Buffer
}

export const uint32 = (value: number): Value => ({ type: VALUE_TYPES.uint32, bytes: u32(value) })
export const int32 = (value: number): Value => ({ type: VALUE_TYPES.int32, bytes: i32(value) })
export const float32 = (value: number): Value => ({ type: VALUE_TYPES.float32, bytes: f32(value) })
export const bool = (value: boolean): Value => ({ type: VALUE_TYPES.bool, bytes: Buffer.of(Number(value)) })
export const string = (value: string): Value => ({ type: VALUE_TYPES.string, bytes: text(value) })

/** One or more values of the same type. */
export const array = (items: Array<Value>): Value => ({
  type: VALUE_TYPES.array,
  bytes: Buffer.concat([u32(items[0].type), u64(items.length), ...items.map((item) => item.bytes)]),
})

/** A matrix, as its rows. */
export type Tensor = Array<Array<number>>

/** The length of a row comes first, and a single row is a vector. */
const shapeOf = (rows: Tensor) => (rows.length === 1 ? [rows[0].length] : [rows[0].length, rows.length])

export const encodeGguf = (metadata: Record<string, Value>, tensors: Record<string, Tensor>): Buffer => {
  const header = [
    Buffer.from("GGUF"),
    u32(VERSION),
    u64(Object.keys(tensors).length),
    u64(Object.keys(metadata).length),
  ]
  for (const [key, { type, bytes }] of Object.entries(metadata)) header.push(text(key), u32(type), bytes)

  let data = Buffer.alloc(0)
  for (const [name, rows] of Object.entries(tensors)) {
    const shape = shapeOf(rows)
    const offset = data.length
    header.push(text(name), u32(shape.length), ...shape.map(u64), u32(FLOAT32_TENSOR), u64(offset))
    data = padded(Buffer.concat([data, ...rows.flat().map(f32)]))
  }
  return Buffer.concat([padded(Buffer.concat(header)), data])
}
