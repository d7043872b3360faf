/** The photos of the message that is being written: picked, taken, pasted, or dropped anywhere on the page. */
import type { VNode } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import { MAX_PHOTOS } from "../../../../domain/limits.ts"
import { messageOf } from "../../../../domain/text.ts"
import type { SessionState } from "../../open-session.ts"
import { type Photo, readPhoto } from "../../photos.ts"
import { Icon, IconButton } from "../icon.tsx"
import { hasKeyboard } from "../keyboard.ts"
import { usePhotosDraft } from "./draft.ts"

export interface Tray {
  readonly photos: ReadonlyArray<Photo>
  /** How many are still being scaled. */
  readonly reading: number
  /** Why some of the latest files were not added. */
  readonly refusals: ReadonlyArray<string>
  readonly add: (files: ReadonlyArray<File>) => void
  readonly replace: (photos: ReadonlyArray<Photo>) => void
}

const TOO_MANY = `A message takes up to ${MAX_PHOTOS} photos.`

export const useTray = (state: SessionState): Tray => {
  const draft = usePhotosDraft(state)
  const [reading, setReading] = useState(0)
  const [refusals, setRefusals] = useState<ReadonlyArray<string>>([])
  const latest = useRef(draft)
  latest.current = draft

  /** One at a time, since a phone has little memory for photos at their full size. */
  const addEach = async (files: ReadonlyArray<File>): Promise<void> => {
    for (const file of files) {
      try {
        const photo = await readPhoto(file)
        const [photos, setPhotos] = latest.current
        if (photos.length >= MAX_PHOTOS) throw new Error(TOO_MANY)
        latest.current = [[...photos, photo], setPhotos]
        setPhotos(latest.current[0])
      } catch (error) {
        setRefusals((earlier) => [...new Set([...earlier, messageOf(error)])])
      }
      setReading((count) => count - 1)
    }
  }
  const add = (files: ReadonlyArray<File>): void => {
    setRefusals([])
    setReading((count) => count + files.length)
    void addEach(files)
  }

  useLayoutEffect(() => {
    const listening = new AbortController()
    const { signal } = listening
    const take = (event: Event, data: DataTransfer | null): void => {
      if (!data?.types.includes("Files")) return
      event.preventDefault()
      if (event.type !== "dragover") add([...data.files])
    }
    addEventListener("dragover", (event) => take(event, event.dataTransfer), { signal })
    addEventListener("drop", (event) => take(event, event.dataTransfer), { signal })
    // A spreadsheet copies its cells as formatted text and as a picture, and the text is what was meant.
    const isText = ({ clipboardData }: ClipboardEvent): boolean =>
      ["text/plain", "text/html"].every((type) => clipboardData?.types.includes(type))
    addEventListener("paste", (event) => isText(event) || take(event, event.clipboardData), { signal })
    return () => listening.abort()
  }, [])

  const replace = (photos: ReadonlyArray<Photo>): void => {
    setRefusals([])
    draft[1](photos)
  }
  return { photos: draft[0], reading, refusals, add, replace }
}

export const Previews = ({ tray, onRemoved }: { readonly tray: Tray; readonly onRemoved: () => void }): VNode => {
  const { photos, reading, refusals, replace } = tray
  const remove = (index: number): void => {
    replace(photos.toSpliced(index, 1))
    onRemoved()
  }
  return (
    <>
      {photos.length + reading > 0 && (
        <ul class="previews" aria-label="Photos">
          {photos.map((photo, index) => (
            <li>
              <img src={photo} alt={`Photo ${index + 1}`} />
              <IconButton icon="cross" label={`Remove photo ${index + 1}`} onClick={() => remove(index)} />
            </li>
          ))}
          {reading > 0 && (
            <li>
              <Icon name="spinner" label="Preparing a photo" />
            </li>
          )}
        </ul>
      )}
      {refusals.length > 0 && (
        <p class="refusals" role="alert">
          {refusals.join(" ")}
        </p>
      )}
    </>
  )
}

/** Android's picker has no camera in it, so a touch screen is offered the camera beside it. */
export const AddPhotos = ({ tray }: { readonly tray: Tray }): VNode => {
  const input = useRef<HTMLInputElement>(null)
  const [isChoosing, setChoosing] = useState(false)
  const pick = (fromCamera: boolean): void => {
    setChoosing(false)
    if (fromCamera) input.current?.setAttribute("capture", "environment")
    else input.current?.removeAttribute("capture")
    input.current?.click()
  }
  const onChange = ({ currentTarget: field }: { readonly currentTarget: HTMLInputElement }): void => {
    tray.add([...(field.files ?? [])])
    field.value = ""
  }
  return (
    <>
      <input ref={input} type="file" accept="image/*" multiple hidden onChange={onChange} />
      <IconButton
        icon={isChoosing ? "cross" : "photo"}
        label={isChoosing ? "Add no photos" : "Add photos"}
        onClick={() => (hasKeyboard() ? pick(false) : setChoosing(!isChoosing))}
      />
      {isChoosing && (
        <div class="photo-sources">
          <button type="button" class="button" onClick={() => pick(true)}>
            <Icon name="camera" /> Camera
          </button>
          <button type="button" class="button" onClick={() => pick(false)}>
            <Icon name="photo" /> Library
          </button>
        </div>
      )}
    </>
  )
}
