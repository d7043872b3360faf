import { Credentials } from "./credentials.ts"
import { Disk } from "./disk.ts"
import { EditorTimeouts } from "./editor-timeouts.ts"
import { Git } from "./git.ts"
import { Host } from "./host.ts"
import { Mcp } from "./mcp.ts"
import { Media } from "./media.ts"
import { Processes } from "./processes.ts"
import { Redactor } from "./redactor.ts"
import { Sandbox } from "./sandbox.ts"
import { Settings } from "./settings.ts"
import { Web } from "./web.ts"

/** The machine and the user: what every layer may build on. Embedders see only the union, so its parts can change. */
export type Platform =
  | Credentials
  | Disk
  | EditorTimeouts
  | Git
  | Host
  | Mcp
  | Media
  | Processes
  | Redactor
  | Sandbox
  | Settings
  | Web
