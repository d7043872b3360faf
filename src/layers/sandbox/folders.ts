/** Where the sandbox keeps things in the data folder. */
import { digest } from "../../domain/digest.ts"
import { join } from "../../domain/path.ts"

export const cachesFolder = (dataDir: string): string => join(dataDir, "caches")

/** The package caches of one project's commands. */
export const projectCache = (dataDir: string, projectRoot: string): string =>
  join(cachesFolder(dataDir), digest(projectRoot))
