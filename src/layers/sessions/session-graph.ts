/** The services that are built once for each session, and released when it closes. */
import { Context, Effect, Layer, Scope } from "effect"
import { sessionPermissions } from "../../agent/permissions/permissions.ts"
import { projectTrust } from "../../agent/permissions/trust.ts"
import { currentSession } from "../../agent/session/current-session.ts"
import { attachedFrontEnds } from "../../agent/session/front-ends.ts"
import { hookScope } from "../../agent/session/hook-scope.ts"
import { backgroundJobs } from "../../agent/session/jobs.ts"
import { storedJournal } from "../../agent/session/journal.ts"
import { mcpServers } from "../../agent/session/mcp-servers.ts"
import { sessionSettings } from "../../agent/session/session-settings.ts"
import { type Opening, type OpenSession, openSession } from "../../agent/session/session.ts"
import { skillFiles } from "../../agent/session/skills.ts"
import { warnings } from "../../agent/session/warnings.ts"
import { steeringInbox } from "../../agent/turn/steering.ts"
import type { TurnRequirements } from "../../agent/turn/turn.ts"
import { Credentials } from "../../services/credentials.ts"
import { Disk } from "../../services/disk.ts"
import { EditorFs } from "../../services/editor-fs.ts"
import { EditorTimeouts } from "../../services/editor-timeouts.ts"
import { Flags } from "../../services/flags.ts"
import { Git } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { Mcp } from "../../services/mcp.ts"
import { Media } from "../../services/media.ts"
import { ModelClient } from "../../services/model-client.ts"
import type { Platform } from "../../services/platform.ts"
import { Processes } from "../../services/processes.ts"
import { Redactor } from "../../services/redactor.ts"
import { Sandbox } from "../../services/sandbox.ts"
import type { SessionLocks } from "../../services/session-locks.ts"
import { SessionStore } from "../../services/session-store.ts"
import type { OpenError } from "../../services/sessions.ts"
import { Settings } from "../../services/settings.ts"
import { SystemPrompt } from "../../services/system-prompt.ts"
import { type AgentServices, ToolRunner } from "../../services/tool-runner.ts"
import { Web } from "../../services/web.ts"
import { once } from "../once.ts"
import { sessionShell } from "../shell/shell.ts"
import { snapshotCheckpoints } from "../undo/checkpoints.ts"
import { wholeWrites } from "../undo/file-writes.ts"
import { fileRestorer } from "../undo/restorer.ts"
import { storedForks } from "./forks.ts"
import { heldWorktree } from "./in-worktree.ts"

const sessionLayer = ({
  id,
  setup,
  fresh,
}: Opening): Layer.Layer<Exclude<TurnRequirements, AgentServices>, OpenError, Platform | SessionLocks | SessionStore> =>
  skillFiles.pipe(
    Layer.provideMerge(sessionSettings),
    Layer.provide(projectTrust(fresh?.trustsProject === true)),
    Layer.provideMerge(
      Layer.mergeAll(
        sessionPermissions,
        // The jobs close first, so that what the shell kills on closing is not logged as an end of their own.
        Layer.provideMerge(Layer.merge(backgroundJobs, hookScope), sessionShell),
        mcpServers,
        Layer.provideMerge(storedForks, snapshotCheckpoints),
        Layer.provideMerge(fileRestorer, wholeWrites),
        steeringInbox,
        warnings,
      ),
    ),
    Layer.provideMerge(attachedFrontEnds),
    Layer.provideMerge(currentSession(id, setup.cwd)),
    Layer.provide(heldWorktree(setup.cwd)),
    Layer.provideMerge(storedJournal(id)),
    Layer.fresh,
  )

/** Only these go from the layer into a turn. Its span, logger and clock are those of whoever prompts. */
export const pickAgentServices: (all: Context.Context<AgentServices>) => Context.Context<AgentServices> = Context.pick(
  Credentials,
  Disk,
  EditorFs,
  EditorTimeouts,
  Flags,
  Git,
  Host,
  Mcp,
  Media,
  ModelClient,
  Processes,
  Redactor,
  Sandbox,
  Settings,
  SystemPrompt,
  ToolRunner,
  Web,
)

export const buildSession = Effect.fnUntraced(function* (
  opening: Opening,
): Effect.fn.Return<OpenSession, OpenError, AgentServices | Scope.Scope | SessionLocks | SessionStore> {
  const own = yield* Layer.build(sessionLayer(opening))
  const services = Context.merge(pickAgentServices(yield* Effect.context<AgentServices>()), own)
  const scope = yield* Effect.scope
  const files = yield* once(
    Effect.flatMap(
      Effect.promise(() => import("./project-files.ts")),
      ({ makeProjectFiles }) => Scope.provide(makeProjectFiles(services), scope),
    ),
  )
  const changes = yield* once(
    Effect.flatMap(
      Effect.promise(() => import("../../agent/undo/change-list.ts")),
      ({ makeSessionChanges }) => Effect.provideContext(makeSessionChanges, services),
    ),
  )
  return {
    ...(yield* Effect.provideContext(openSession(opening, services), own)),
    changes,
    files: {
      complete: (query, from) => Effect.flatMap(files, ({ complete }) => complete(query, from)),
      attach: (text, from) => Effect.flatMap(files, ({ attach }) => attach(text, from)),
    },
  }
})
