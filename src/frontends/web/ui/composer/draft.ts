import { useLayoutEffect, useMemo, useState } from "preact/hooks"
import type { SessionState } from "../../open-session.ts"
import { packPhotos, type Photo, unpackPhotos } from "../../photos.ts"
import { keep, kept } from "../../storage/device-memory.ts"
import { recall, remember } from "../../storage/tab-memory.ts"

type Stored<A> = readonly [A, (next: A) => void]

/** A text that is written under all of `keys`, and read from the first that has one. The keys may change. */
const useStored = (keys: ReadonlyArray<string>, read: typeof recall, write: typeof remember): Stored<string> => {
  const stored = (): string => keys.map(read).find(Boolean) ?? ""
  const [text, setText] = useState(stored)
  const change = (next: string): void => {
    for (const key of keys) write(key, next)
    setText(next)
  }
  useLayoutEffect(() => change(text || stored()), [keys.join()])
  return [text, change]
}

/** Typed text that outlasts a reload, a lost connection and a visit to another session. */
export const useDraft = (name: string): Stored<string> => useStored([`draft ${name}`], recall, remember)

/** The list has no way back to a session without a prompt, so the next new one in its folder gets its draft. */
const namesOf = ({ id = "", cwd, status, view }: SessionState): ReadonlyArray<string> =>
  status === "live" && view.items.length === 0 ? [id, `in ${cwd}`] : [id]

/** The words of the next message, which outlast the tab too. */
export const useMessageDraft = (state: SessionState): Stored<string> =>
  useStored(
    namesOf(state).map((name) => `draft ${name}`),
    kept,
    keep,
  )

export const usePhotosDraft = (state: SessionState): Stored<ReadonlyArray<Photo>> => {
  const keys = namesOf(state).map((name) => `photos ${name}`)
  const [packed, setPacked] = useStored(keys, recall, remember)
  return [useMemo(() => unpackPhotos(packed), [packed]), (photos) => setPacked(packPhotos(photos))]
}
