/** The extension methods that show what a session has changed. Neither changes anything. */
import { Effect, Schema } from "effect"
import { invalidParams } from "../../rpc/errors.ts"
import { NoParams } from "../params.ts"
import { holderMethod, type Method } from "./dispatch.ts"

export const CHANGES_METHODS: ReadonlyArray<Method> = [
  holderMethod("_tandem/changes", NoParams, (_, { session }) =>
    Effect.succeed(Effect.flatMap(session.changes, ({ list }) => list)),
  ),

  holderMethod("_tandem/change", Schema.Struct({ id: Schema.String }), ({ id }, { session }) =>
    Effect.succeed(
      Effect.gen(function* () {
        const diff = yield* (yield* session.changes).diff(id)
        return diff ?? (yield* invalidParams("That change is no longer among the session's. List them again."))
      }),
    ),
  ),
]
