/** The list of jobs that the model and the user are both shown. */
import type { Job } from "../../services/session/jobs.ts"

const ENDED_SHOWN = 10

/** A line for each job that runs, and for the latest that have ended. `quote` marks a command off from the rest. */
export const jobLines = (jobs: ReadonlyArray<Job>, quote: (title: string) => string): ReadonlyArray<string> => {
  const latestEnded = jobs.filter(({ end }) => end).slice(-ENDED_SHOWN)
  return jobs
    .filter((job) => !job.end || latestEnded.includes(job))
    .map(({ id, title, end }) => `Job ${id}, ${quote(title)}: ${end?.status ?? "Still running."}`)
}
