/**
 * Messages that their session has not taken yet, stored one by one so that two tabs do not overwrite each other's.
 * The words outlast the tab. Photos stay with the tab, where they cannot crowd words out of storage.
 */
import { packPhotos, type Photo, unpackPhotos } from "../photos.ts"
import { keep, kept, keptKeys } from "./device-memory.ts"
import { recall, remember } from "./tab-memory.ts"

export interface Outgoing {
  /** Ids sort in the order in which their messages were written. */
  readonly id: string
  readonly text: string
  readonly photos: ReadonlyArray<Photo>
  /** How many of its photos went with a tab that was closed. */
  readonly lostPhotos: number
  /** A `dropped` message was in the session's queue, and left it without running. */
  readonly state: "sending" | "queued" | "undelivered" | "dropped"
  /** Why the agent refused it. */
  readonly error?: string | undefined
}

const keyOf = (sessionId: string, id = ""): string => `message ${sessionId} ${id}`

export const keepMessage = (sessionId: string, { id, text, photos, lostPhotos, state }: Outgoing): void => {
  const fields = new URLSearchParams({ text, state, photos: String(photos.length + lostPhotos) })
  keep(keyOf(sessionId, id), fields.toString())
  remember(keyOf(sessionId, id), packPhotos(photos))
}

export const forgetMessage = (sessionId: string, id: string): void => {
  keep(keyOf(sessionId, id), "")
  remember(keyOf(sessionId, id), "")
}

/** Each as it was last known. Only the session can say what has become of it since. */
export const keptMessages = (sessionId: string): ReadonlyArray<Outgoing> =>
  keptKeys(keyOf(sessionId)).map((key) => {
    const fields = new URLSearchParams(kept(key))
    const photos = unpackPhotos(recall(key))
    return {
      id: key.slice(keyOf(sessionId).length),
      text: fields.get("text") ?? "",
      photos,
      lostPhotos: Number(fields.get("photos")) - photos.length,
      state: (["queued", "undelivered", "dropped"] as const).find((one) => one === fields.get("state")) ?? "sending",
    }
  })
