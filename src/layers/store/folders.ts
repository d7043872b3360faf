/** Where the file store keeps things. */
import { nameDigest } from "../../domain/digest.ts"
import { join } from "../../domain/path.ts"
import type { Host } from "../../services/host.ts"

/** An id ends in a hash of its session's folder, so that listing by folder opens no other folder's logs. */
export const folderTag = (folder: string): string => nameDigest(folder).slice(0, 8)

export const isSessionId = (id: string): boolean => /^[0-9a-f]{24}$/.test(id)

export const sessionsFolder = ({ dataDir }: Host["Service"]): string => join(dataDir, "sessions")

/** Where sessions that never had a prompt wait while nobody holds them. */
export const unpromptedFolder = ({ dataDir }: Host["Service"]): string => join(dataDir, "unprompted")

/** Has a file for each session that has left the folder that its id names, with the tag of the folder that it is in. */
export const movedFolder = ({ dataDir }: Host["Service"]): string => join(dataDir, "moved")

export const logFile = (sessionFolder: string): string => `${sessionFolder}/log.jsonl`
