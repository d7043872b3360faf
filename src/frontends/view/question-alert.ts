/** A question's notification, which is the same whether the page or a push brings it. So it rings only once. */
import type { SessionInfo } from "../../acp/v1/wire.ts"

export const QUESTION_TAG = "question"

export const questionAlert = (
  sessionId: string,
  question: SessionInfo["_meta"]["tandem"]["question"],
): { readonly tag: string; readonly body: string } => ({
  tag: `${QUESTION_TAG} ${sessionId} ${question?.id ?? ""}`,
  body: `Needs an answer: ${question?.title ?? "a question"}`,
})
