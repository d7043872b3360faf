/** Putting a choice to the user. */
import { Effect } from "effect"
import type { Choice, FrontEnd, PermissionQuestion } from "../../services/front-end.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"

export const ALLOW: Choice = { id: "allow", name: "Allow", kind: "allow_once" }
export const REJECT: Choice = { id: "reject", name: "Reject", kind: "reject_once" }

export interface ChoiceMade extends Choice {
  /** The user's own words, with a rejection. */
  readonly reason: string | undefined
}

/** The choice that the user made, if it was one of those offered. */
export const putQuestion = (
  frontEnds: FrontEnds["Service"],
  prompter: FrontEnd,
  question: PermissionQuestion,
): Effect.Effect<ChoiceMade | undefined> =>
  frontEnds.poll(prompter, { kind: "permission", title: question.call.title }, ({ choose }) =>
    choose?.(question).pipe(
      Effect.map((chosen) => {
        const choice = question.choices.find(({ id }) => id === chosen?.id)
        return choice && { ...choice, reason: chosen?.reason?.trim() || undefined }
      }),
    ),
  )
