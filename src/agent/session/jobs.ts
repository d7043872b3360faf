import { Effect, Fiber, Layer } from "effect"
import { Jobs } from "../../services/session/jobs.ts"
import type { RunningCommand } from "../../services/session/shell.ts"

const make = Effect.gen(function* () {
  const scope = yield* Effect.scope
  const jobs = new Map<string, RunningCommand & { readonly isRunning: () => boolean }>()
  return Jobs.of({
    add: (command) =>
      Effect.map(Effect.forkIn(command.exit, scope), (ending) => {
        const id = String(jobs.size + 1)
        jobs.set(id, { ...command, exit: Fiber.join(ending), isRunning: () => ending.pollUnsafe() === undefined })
        return id
      }),
    get: (id) => jobs.get(id),
    running: () => [...jobs].flatMap(([id, job]) => (job.isRunning() ? [id] : [])),
  })
})

export const backgroundJobs: Layer.Layer<Jobs> = Layer.effect(Jobs, make)
