/** Completes paths and attaches files for a prompt that is still being written: outside any turn, and with no question. */
import { Clock, Context, Effect, Fiber, type Scope } from "effect"
import { commandsOf } from "../../agent/commands/index.ts"
import { attachFiles, visibleIn } from "../../agent/context/attachments.ts"
import { decideRead, fileNeed } from "../../agent/permissions/file-access.ts"
import { Skills } from "../../agent/session/skills.ts"
import type { TurnRequirements } from "../../agent/turn/turn.ts"
import { bestMatches, type Candidate, candidatesOf } from "../../domain/files/ranking.ts"
import { MAX_COMPLETED_FILES, MAX_COMPLETIONS } from "../../domain/limits.ts"
import { absolute, isInside, join } from "../../domain/path.ts"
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
import { searchTree } from "../../tools/files/search-tree.ts"

/** One listing serves the keys of one word. */
const LISTING_LASTS_MS = 3000
const LISTING_TAKES_MS = 10_000
/** Past this, the matches of the listing before will do. */
const REFRESH_WAIT_MS = 50

interface Listing {
  readonly candidates: ReadonlyArray<Candidate>
  readonly mark: object
  readonly expires: number
}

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
  const mayHide =
    policy.rules.deny.length + policy.rules.ask.length > 0 ||
    policy.own.some((own) => isInside(root.real, own) || isInside(own, root.real))
  const from = root.path === "/" ? 1 : root.path.length + 1
  const realFolder = join(root.real, "/")
  const files: Array<string> = []
  const take = (path: string): boolean => {
    const name = path.slice(from)
    if (!mayHide || isVisible({ _tag: "Read", path, real: realFolder + name })) files.push(name)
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
): Effect.fn.Return<ProjectFiles, never, Scope.Scope> {
  const journal = Context.get(services, Journal)
  const servers = Context.get(services, McpServers)
  const scope = yield* Effect.scope
  let latest: Listing | undefined
  let refresh: Fiber.Fiber<Listing> | undefined

  /** Changes with each turn, since that may have made files or rules. */
  const sessionMark = (): object => (journal.state().turn ? journal.state().timeline : journal.state())

  const list = Effect.gen(function* () {
    const mark = sessionMark()
    const candidates = yield* listFiles
    latest = { candidates, mark, expires: (yield* Clock.currentTimeMillis) + LISTING_LASTS_MS }
    return latest
  })

  const matches = Effect.fnUntraced(function* (typed: string) {
    if (/^(?:~|\.\.)?\//.test(typed)) return yield* outside(typed)
    const best = ({ candidates }: Listing): ReadonlyArray<string> =>
      bestMatches(candidates, typed.replace(/^\.\//, ""), MAX_COMPLETIONS)
    const known = latest?.mark === sessionMark() ? latest : undefined
    if (known && known.expires > (yield* Clock.currentTimeMillis)) return best(known)
    if (refresh === undefined || refresh.pollUnsafe()) refresh = yield* Effect.forkIn(list, scope)
    const fresh = Effect.map(Fiber.join(refresh), best)
    const older = known ? best(known) : []
    return yield* older.length === 0
      ? fresh
      : Effect.timeoutOrElse(fresh, { duration: REFRESH_WAIT_MS, orElse: () => Effect.succeed(older) })
  })

  /** A file that is named in full comes first as it was typed, even one that git ignores. */
  const complete = Effect.fnUntraced(function* (typed: string) {
    const path = absolute(typed, (yield* CurrentSession).cwd, (yield* Host).home)
    const isNamed = (yield* (yield* Disk).stat(path))?.type === "file" && (yield* decideRead(path))._tag !== "Deny"
    const found = yield* matches(typed)
    return isNamed ? [...new Set([typed, ...found])].slice(0, MAX_COMPLETIONS) : found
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
