/** The services with a lifetime shorter than the layer's, by how long they live. */
import { Checkpoints } from "../session/checkpoints.ts"
import { CurrentSession } from "../session/current-session.ts"
import { FileWrites } from "../session/file-writes.ts"
import { Forks } from "../session/forks.ts"
import { FrontEnds } from "../session/front-ends.ts"
import { HookScope } from "../session/hook-scope.ts"
import { Jobs } from "../session/jobs.ts"
import { Journal } from "../session/journal.ts"
import { McpServers } from "../session/mcp-servers.ts"
import { Permissions } from "../session/permissions.ts"
import { Restorer } from "../session/restorer.ts"
import { Shell } from "../session/shell.ts"
import { Warnings } from "../session/warnings.ts"
import { Conversation } from "./conversation.ts"
import { TurnConfig } from "./turn-config.ts"

/** Built when a session opens, and released when it closes. */
export type SessionServices =
  | Checkpoints
  | CurrentSession
  | FileWrites
  | Forks
  | FrontEnds
  | HookScope
  | Jobs
  | Journal
  | McpServers
  | Permissions
  | Restorer
  | Shell
  | Warnings

/** All that a running turn adds to the layer's own services. */
export type TurnServices = SessionServices | Conversation | TurnConfig
