/** A worker thread that makes one image upright and small enough, and ends. It is bundled by itself. */
import { parentPort } from "node:worker_threads"
import { PhotonImage, resize, SamplingFilter } from "@silvia-odwyer/photon-node"
import { MAX_IMAGE_BYTES, MAX_IMAGE_SIDE } from "../../domain/limits.ts"

export interface Order {
  readonly bytes: Uint8Array
  /** As EXIF numbers it, from 1 to 8. */
  readonly orientation: number
  readonly isPhoto: boolean
}

export interface Scaled {
  readonly bytes: Uint8Array
  /** The upright size before and after, as `WIDTH×HEIGHT`. */
  readonly from: string
  readonly to: string
}

/** Every later request carries the image again, so a larger PNG gives way to a JPEG. */
const MAX_PNG_BYTES = 1024 * 1024

const isOnItsSide = (orientation: number): boolean => orientation >= 5 && orientation <= 8

const decode = (bytes: Uint8Array): PhotonImage => {
  try {
    return PhotonImage.new_from_byteslice(bytes)
  } catch {
    // All that Photon says is "unreachable".
    throw new Error("it is damaged, or of a kind that cannot be decoded")
  }
}

const shrunk = (image: PhotonImage): PhotonImage => {
  const [width, height] = [image.get_width(), image.get_height()]
  const side = (length: number): number => Math.max(1, Math.round((length * MAX_IMAGE_SIDE) / Math.max(width, height)))
  if (Math.max(width, height) <= MAX_IMAGE_SIDE) return image
  return resize(image, side(width), side(height), SamplingFilter.CatmullRom)
}

/** Photon's own `rotate` resamples, and pads the result. */
const upright = (image: PhotonImage, orientation: number): PhotonImage => {
  if (orientation === 1) return image
  const [width, height] = [image.get_width(), image.get_height()]
  const source = new Uint32Array(image.get_raw_pixels().buffer)
  const target = new Uint32Array(source.length)
  const isTurned = isOnItsSide(orientation)
  const [flipsX, flipsY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)]
  source.forEach((pixel, at) => {
    const x = flipsX ? width - 1 - (at % width) : at % width
    const y = flipsY ? height - 1 - Math.floor(at / width) : Math.floor(at / width)
    target[isTurned ? x * height + y : y * width + x] = pixel
  })
  return new PhotonImage(new Uint8Array(target.buffer), isTurned ? height : width, isTurned ? width : height)
}

/** JPEG has no transparency, and what lies under a clear pixel is usually black. */
const onWhite = (image: PhotonImage): PhotonImage => {
  const pixels = image.get_raw_pixels()
  for (let at = 0; at < pixels.length; at++) {
    const alpha = pixels[at | 3] ?? 255
    if (alpha < 255) pixels[at] = at % 4 === 3 ? 255 : 255 - ((255 - (pixels[at] ?? 0)) * alpha) / 255
  }
  return new PhotonImage(pixels, image.get_width(), image.get_height())
}

const encode = (image: PhotonImage, isPhoto: boolean): Uint8Array => {
  const png = isPhoto ? undefined : image.get_bytes()
  if (png && png.length <= MAX_PNG_BYTES) return png
  const opaque = isPhoto ? image : onWhite(image)
  for (const quality of [85, 60, 30]) {
    const jpeg = opaque.get_bytes_jpeg(quality)
    if (jpeg.length <= MAX_IMAGE_BYTES) return jpeg
  }
  throw new Error("it does not compress")
}

const sizeOf = (image: PhotonImage, isTurned = false): string =>
  (isTurned ? [image.get_height(), image.get_width()] : [image.get_width(), image.get_height()]).join("×")

const scale = ({ bytes, orientation, isPhoto }: Order): Scaled => {
  const original = decode(bytes)
  const result = upright(shrunk(original), orientation)
  return { bytes: encode(result, isPhoto), from: sizeOf(original, isOnItsSide(orientation)), to: sizeOf(result) }
}

parentPort?.once("message", (order: Order) => parentPort?.postMessage(scale(order)))
