/**
 * What a session is doing, in two small files beside its log: `activity` during a turn, and `last-turn` after it. A mark
 * that a dead process left counts as idle.
 */
import * as fs from "node:fs"
import { Option, Schema } from "effect"
import { Progress } from "../../domain/session/activity.ts"
import type { Activity } from "../../services/session-store.ts"
import { signal } from "../system/platform.ts"
import { orUndefined, withFile } from "../system/syscalls.ts"

/** Without truncating, which makes ext4 flush the file and costs more than all else around a question. */
const OVERWRITE = fs.constants.O_WRONLY | fs.constants.O_CREAT

const markIn = (folder: string): string => `${folder}/activity`
const lastTurnIn = (folder: string): string => `${folder}/last-turn`

const writeLine = (path: string, line: string): void =>
  withFile(path, OVERWRITE, (fd) => void fs.writeSync(fd, `${line}\n`), 0o600)

/** What follows the first line is left over from a longer one. */
const readLine = (path: string): string | undefined =>
  fs.existsSync(path) ? orUndefined(() => fs.readFileSync(path, "utf8").split("\n", 1)[0]) : undefined

const progressIn = (line = ""): Progress =>
  Option.getOrElse(
    Schema.decodeUnknownOption(Schema.fromJsonString(Progress))(line.slice(line.indexOf("{"))),
    () => ({}),
  )

const activityIn = (mark: string | undefined): Activity => {
  const [activity, pid] = mark?.split(" ") ?? []
  return (activity === "running" || activity === "waiting") && signal(Number(pid), 0) ? activity : "idle"
}

export const writeActivity = (folder: string, activity: Activity, progress: Progress = {}): void => {
  if (activity !== "idle") return writeLine(markIn(folder), `${activity} ${process.pid} ${JSON.stringify(progress)}`)
  orUndefined(() => writeLine(lastTurnIn(folder), JSON.stringify(progress)))
  fs.unlinkSync(markIn(folder))
}

export const readActivity = (folder: string): Activity => activityIn(readLine(markIn(folder)))

export const readProgress = (folder: string): Progress & { readonly activity: Activity } => {
  const mark = readLine(markIn(folder))
  const activity = activityIn(mark)
  const { turn, question } = progressIn(mark ?? readLine(lastTurnIn(folder)))
  return { activity, turn, question: activity === "waiting" ? question : undefined }
}
