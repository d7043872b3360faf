/** Completes paths and attaches files for a prompt that is still being written: outside any turn, and with no question. */
import { Clock, Context, Effect, Semaphore } from "effect"
import { commandsOf } from "../../agent/commands/index.ts"
import { attachFiles, visibleIn } from "../../agent/context/attachments.ts"
import { fileNeed } from "../../agent/permissions/file-access.ts"
import { Skills } from "../../agent/session/skills.ts"
import type { TurnRequirements } from "../../agent/turn/turn.ts"
import { type Candidate, candidatesOf, ranked } from "../../domain/files/ranking.ts"
import { MAX_COMPLETED_FILES, MAX_COMPLETIONS } from "../../domain/limits.ts"
import { absolute, join } from "../../domain/path.ts"
import { searchable } from "../../domain/permissions/policy.ts"
import { Disk } from "../../services/disk.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { Host } from "../../services/host.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { McpServers } from "../../services/session/mcp-servers.ts"
import { Permissions } from "../../services/session/permissions.ts"
import type { ProjectFiles } from "../../services/sessions.ts"
import { Settings } from "../../services/settings.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { searchTree } from "../../tools/search-tree.ts"

/** One listing serves the keys of one word. */
const LISTING_LASTS_MS = 3000
const LISTING_TAKES_MS = 2000

/** The deny and ask rules are all that matter here, and they hold without trust. */
const configFor = Effect.fnUntraced(function* (prompter: FrontEnd) {
  const disk = yield* Disk
  const host = yield* Host
  const { cwd } = yield* CurrentSession
  return TurnConfig.of({
    turnId: "",
    prompter,
    settings: yield* (yield* Settings).load(cwd),
    catalog: yield* (yield* Skills).latest,
    obtainTrust: () => Effect.succeed(false),
    folders: {
      roots: [yield* disk.realPath(cwd)],
      readable: [],
      own: yield* Effect.forEach([host.configDir, host.dataDir], disk.realPath),
    },
  })
})

/** The files that git does not ignore and that no rule hides. In a huge folder, those that were found in time. */
const listFiles = Effect.gen(function* () {
  const root = yield* fileNeed("Read", (yield* CurrentSession).cwd)
  const policy = yield* (yield* Permissions).policy
  const isVisible = searchable(root, policy)
  const from = root.path === "/" ? 1 : root.path.length + 1
  const realFolder = join(root.real, "/")
  const files: Array<string> = []
  const take = (path: string): boolean => {
    const name = path.slice(from)
    if (isVisible({ _tag: "Read", path, real: realFolder + name })) files.push(name)
    return files.length < MAX_COMPLETED_FILES
  }
  yield* Effect.ignore(Effect.timeout(searchTree(root.path, ["--files"], take), LISTING_TAKES_MS))
  return candidatesOf(files)
})

/** A path that leads out of the session's folder is completed one name at a time. */
const outside = Effect.fnUntraced(function* (query: string) {
  const { cwd } = yield* CurrentSession
  const { home } = yield* Host
  const folder = query.slice(0, query.lastIndexOf("/") + 1)
  const start = query.slice(folder.length).toLowerCase()
  const isWanted = (name: string): boolean => (start ? name.toLowerCase().startsWith(start) : !name.startsWith("."))
  return (yield* visibleIn(absolute(folder, cwd, home), isWanted, MAX_COMPLETIONS)).map((name) => folder + name)
})

export const makeProjectFiles = Effect.fnUntraced(function* (
  services: Context.Context<TurnRequirements>,
): Effect.fn.Return<ProjectFiles> {
  const journal = Context.get(services, Journal)
  const servers = Context.get(services, McpServers)
  const listing = yield* Semaphore.make(1)
  let latest: { candidates: ReadonlyArray<Candidate>; expires: number; state: object } | undefined

  /** A turn may have made files or rules. */
  const candidates = Effect.gen(function* () {
    const { turn, timeline } = journal.state()
    const state = turn ? timeline : journal.state()
    if (latest?.state !== state || latest.expires < (yield* Clock.currentTimeMillis)) {
      const listed = yield* listFiles
      latest = { candidates: listed, expires: (yield* Clock.currentTimeMillis) + LISTING_LASTS_MS, state }
    }
    return latest.candidates
  }).pipe(listing.withPermits(1))

  const complete = Effect.fnUntraced(function* (query: string) {
    if (/^(?:~|\.\.)?\//.test(query)) return yield* outside(query)
    const paths: Array<string> = []
    for (const path of ranked(yield* candidates, query.replace(/^\.\//, "")))
      if (paths.push(path) === MAX_COMPLETIONS) break
    return paths
  })

  const attach = Effect.fnUntraced(function* (text: string) {
    const commands = commandsOf((yield* TurnConfig).catalog, servers.all())
    const [first] = text.split(/\s/, 1)
    return yield* attachFiles(
      text,
      commands.some(({ name }) => first === `/${name}`),
    )
  })

  return {
    complete: (query, from) =>
      Effect.provideContext(Effect.provideServiceEffect(complete(query), TurnConfig, configFor(from)), services),
    attach: (text, from) =>
      Effect.provideContext(Effect.provideServiceEffect(attach(text), TurnConfig, configFor(from)), services),
  }
})
