import { Context, type Effect, type Scope } from "effect"
import type { FrontEnd } from "../front-end.ts"

/** What is asked, for a user who is not attached. */
export interface QuestionSummary {
  readonly kind: "permission" | "form"
  readonly title: string
}

export type QuestionListener = (question: QuestionSummary) => Effect.Effect<void>

/** The front ends that are attached to a session. */
export class FrontEnds extends Context.Service<
  FrontEnds,
  {
    /** In the order in which they joined. */
    readonly members: () => ReadonlyArray<FrontEnd>
    /** Attaches one until the scope closes, and puts the open questions to it. */
    readonly join: (frontEnd: FrontEnd) => Effect.Effect<void, never, Scope.Scope>
    /**
     * Asks everyone whom `ask` gives an effect for. The first answer wins and the other questions are
     * withdrawn. Undefined when the prompter declines, nobody is left to ask, or time runs out.
     */
    readonly poll: <A>(
      prompter: FrontEnd,
      summary: QuestionSummary,
      ask: (frontEnd: FrontEnd) => Effect.Effect<A | undefined> | undefined,
    ) => Effect.Effect<A | undefined>
    /** Runs `listener` whenever a question is put, until the scope closes. */
    readonly onQuestion: (listener: QuestionListener) => Effect.Effect<void, never, Scope.Scope>
    /** Parallel calls ask through this, so that an "always" to one question can answer the next. */
    readonly oneAtATime: <A, E, R>(asking: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  }
>()("tandem/FrontEnds") {}
