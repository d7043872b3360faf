/** Photos for a prompt. Each is drawn anew, which makes it small and upright, and leaves out where it was taken. */
import { MAX_PHOTO_SIDE } from "../../domain/limits.ts"
import type { PromptBlock } from "../../domain/prompt.ts"

/** A `data:` URL. */
export type Photo = string

/** A screenshot stays a PNG, which keeps its text sharp, unless that is longer than this. */
const MAX_PNG_CHARS = 500_000
const JPEG_QUALITY = 0.82

/** Rejects with a sentence for the user. */
export const readPhoto = async (file: File): Promise<Photo> => {
  const image = await createImageBitmap(file).catch((cause: unknown) => {
    const message = `${file.name} is not an image that this browser can read. Use JPEG, PNG, GIF or WebP.`
    throw new Error(message, { cause })
  })
  const scale = Math.min(1, MAX_PHOTO_SIDE / Math.max(image.width, image.height))
  const canvas = document.createElement("canvas")
  canvas.width = Math.max(1, Math.round(image.width * scale))
  canvas.height = Math.max(1, Math.round(image.height * scale))
  const pen = canvas.getContext("2d")
  if (!pen) throw new Error(`The browser has no memory left for ${file.name}.`)
  // What is transparent would turn black in a JPEG.
  pen.fillStyle = "white"
  pen.fillRect(0, 0, canvas.width, canvas.height)
  pen.imageSmoothingQuality = "high"
  pen.drawImage(image, 0, 0, canvas.width, canvas.height)
  image.close()
  const png = file.type === "image/png" ? canvas.toDataURL("image/png") : undefined
  return png && png.length <= MAX_PNG_CHARS ? png : canvas.toDataURL("image/jpeg", JPEG_QUALITY)
}

export const blockOf = (photo: Photo): PromptBlock => ({
  type: "image",
  mimeType: photo.slice("data:".length, photo.indexOf(";")),
  data: photo.slice(photo.indexOf(",") + 1),
})

/** As one string, for storage. */
export const packPhotos = (photos: ReadonlyArray<Photo>): string => photos.join(" ")
export const unpackPhotos = (packed: string): ReadonlyArray<Photo> => packed.split(" ").filter(Boolean)
