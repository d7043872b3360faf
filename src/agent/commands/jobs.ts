/** `/jobs`: the session's background commands, and a way to stop one. */
import { Effect } from "effect"
import { bullets, code } from "../../domain/markdown/format.ts"
import { Jobs } from "../../services/session/jobs.ts"
import { jobLines } from "../session/job-list.ts"
import type { SlashCommand } from "./command.ts"

export const jobs: SlashCommand = {
  name: "jobs",
  description: "List the background commands, or stop one",
  hint: "stop ID",
  accepts: /^(stop|kill)(\s+\S+)?$/,
  run: Effect.fnUntraced(function* (args) {
    const { all, get } = yield* Jobs
    const list = (): string => bullets(jobLines(all(), code)) || "This session has no jobs."
    if (args === "") return { say: list() }
    const id = args.split(/\s+/)[1]
    if (id === undefined) return { say: `Say which, as in \`/jobs stop 1\`.\n\n${list()}` }
    const job = get(id)
    if (!job) return { say: `There is no job ${code(id)}.\n\n${list()}` }
    if (job.process) yield* job.process.stop("Killed by the user.")
    return { say: list() }
  }),
}
