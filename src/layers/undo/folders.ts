/** Where undo keeps things. */
import { join } from "../../domain/path.ts"

/** The projects' shared stores. All of it can be made again, but for what turns that are under way found. */
export const snapshotsFolder = (dataDir: string): string => join(dataDir, "snapshots")

/** In a session's folder, the content of the versions that its turns changed. */
export const versionsFolder = (sessionFolder: string): string => join(sessionFolder, "undo")

/** In a session's folder, what a turn found. It exists from the turn's first change until its changes are recorded. */
export const pendingFile = (sessionFolder: string): string => join(sessionFolder, "pending-turn.jsonl")

/** In a session's folder, what one undo or one recovery took out of the project. */
export const setAsideFolder = (sessionFolder: string, name: string): string => join(sessionFolder, "set-aside", name)
