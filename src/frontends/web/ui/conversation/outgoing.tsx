/** A message that the session has not taken yet, with what is known of it. */
import type { VNode } from "preact"
import { count } from "../../../../domain/text.ts"
import type { OpenSession } from "../../open-session.ts"
import type { Outgoing } from "../../storage/kept-messages.ts"

const WORDS: Readonly<Record<Outgoing["state"], string>> = {
  sending: "Sending…",
  queued: "Queued",
  undelivered: "Not delivered.",
  dropped: "Stopped before it ran.",
}

interface Props {
  readonly message: Outgoing
  readonly session: OpenSession
}

export const OutgoingMessage = ({ message, session }: Props): VNode => {
  const { id, text, photos, lostPhotos, state, error } = message
  const canSend = session.state.get().status === "live" && (text !== "" || photos.length > 0)
  const lost = lostPhotos > 0 && `The browser did not keep its ${count(lostPhotos, "photo")}.`
  return (
    <div class="outgoing">
      <div class="user">
        {text && <p>{text}</p>}
        {photos.map((photo) => (
          <img class="picture" alt="An attached image" src={photo} />
        ))}
      </div>
      {state === "sending" || state === "queued" ? (
        <p>{WORDS[state]}</p>
      ) : (
        <p role="alert">
          <span>{[WORDS[state], error, lost].filter(Boolean).join(" ")}</span>
          <button type="button" class="button" disabled={!canSend} onClick={() => session.sendAgain(message)}>
            Send again
          </button>
          <button type="button" class="button" onClick={() => session.discard(id)}>
            Discard
          </button>
        </p>
      )}
    </div>
  )
}
