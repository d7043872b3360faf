import { Effect } from "effect"
import { SandboxError } from "../../services/sandbox.ts"
import { reasonOf } from "../system/syscalls.ts"

export const toSandboxError = (error: unknown): SandboxError => new SandboxError({ message: reasonOf(error) })

export const attempt = <A>(call: () => A): Effect.Effect<A, SandboxError> =>
  Effect.try({ try: call, catch: toSandboxError })
