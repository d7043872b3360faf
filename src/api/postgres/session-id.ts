/** An id is a UUID that the server made. Any other text, which might hold a NUL, is never sent to it. */
import { SessionError } from "../../index.ts"

export const isSessionId = (id: string): boolean => /^[0-9a-f-]{36}$/.test(id)

export const unknownSession = (sessionId: string): SessionError =>
  new SessionError({
    reason: "unknown_session",
    sessionId,
    message: `There is no session ${JSON.stringify(sessionId)}.`,
  })
