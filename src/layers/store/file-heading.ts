/** What a list shows of a stored session: the start of its log, unless it has been renamed or moved since. */
import * as fs from "node:fs"
import { Option, Schema } from "effect"
import { join } from "../../domain/path.ts"
import { headingOf, titleIn } from "../../domain/session/list.ts"
import { emptyReading, type LogReading, readRecord } from "../../domain/session/log-records.ts"
import { orUndefined, readHead, statOf } from "../system/syscalls.ts"
import { logFile } from "./folders.ts"

/** The title comes before the first prompt, so the first of these reads all but always finds it. */
const HEAD_BYTES = [8192, 1024 * 1024]

/** The log's records up to its title. `isWhole` says that there are no more. */
export const readToTitle = (path: string): LogReading & { readonly isWhole: boolean } => {
  let reading = emptyReading()
  for (const bytes of HEAD_BYTES) {
    const head = readHead(path, bytes)
    reading = emptyReading()
    for (const line of head.toString().split("\n")) {
      readRecord(reading, line)
      if (titleIn(reading.events.at(-1)) !== undefined) return { ...reading, isWhole: false }
    }
    if (head.length < bytes) return { ...reading, isWhole: true }
  }
  return { ...reading, isWhole: false }
}

const Heading = Schema.Struct({ cwd: Schema.String, title: Schema.String })
type Heading = typeof Heading.Type

const laterFile = (folder: string): string => join(folder, "heading.json")

export const laterHeading = (folder: string): Heading | undefined =>
  fs.existsSync(laterFile(folder))
    ? Option.getOrUndefined(
        Schema.decodeUnknownOption(Schema.fromJsonString(Heading))(
          orUndefined(() => fs.readFileSync(laterFile(folder), "utf8")),
        ),
      )
    : undefined

const OPENED = '\n{"_tag":"Opened"'

/** Where a session works. It leaves a folder only once that is gone, so only then is all of its log read. */
export const cwdIn = (folder: string): string | undefined => {
  const path = logFile(folder)
  const { cwd } = laterHeading(folder) ?? headingOf(readToTitle(path).events)
  if (cwd === undefined || statOf(cwd)) return cwd
  const log = fs.readFileSync(path)
  const start = log.lastIndexOf(OPENED) + 1
  const reading = emptyReading()
  readRecord(reading, log.toString("utf8", start, log.indexOf("\n", start)))
  return headingOf(reading.events).cwd ?? cwd
}

/** Called once the log has the heading. The file only spares a list from reading all of the log, so a failure costs no more. */
export const noteHeading = (folder: string, heading: Heading): void =>
  orUndefined(() => {
    const first = headingOf(readToTitle(logFile(folder)).events)
    if (first.title !== heading.title || first.cwd !== heading.cwd || fs.existsSync(laterFile(folder)))
      fs.writeFileSync(laterFile(folder), JSON.stringify(heading), { mode: 0o600 })
  })
