/** Finds and decodes the settings files for a folder. One that may hold deny rules is never skipped: it is read, or it is an error. */
import { Effect, Result, type Schema } from "effect"
import { readUserText } from "../../agent/context/user-text.ts"
import { worktreeAt } from "../../agent/session/worktree-places.ts"
import { bareServers } from "../../domain/mcp/servers.ts"
import { basename, dirname, isInside, join } from "../../domain/path.ts"
import { parseConfig } from "../../domain/settings/jsonc.ts"
import { ClaudeFile, McpFile, ProjectFile, type SettingsFile, UserFile } from "../../domain/settings/schema.ts"
import { unknownKeys } from "../../domain/settings/unknown-keys.ts"
import { inProject, inWorktree, type Worktree } from "../../domain/worktree.ts"
import { Disk } from "../../services/disk.ts"
import { nearestGitTop } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { SettingsError } from "../../services/settings.ts"
import { makeClaudeJson } from "./claude-json.ts"
import type { Source, Sources, Tell } from "./source.ts"

type Decoded = Pick<Source, "content" | "unknownKeys">
type Place = Pick<Source, "owner" | "base" | "root">

export interface SettingsFiles {
  /** The very same value for as long as its text stays the same. */
  readonly user: Effect.Effect<SettingsFile, SettingsError>
  readonly sourcesFor: (cwd: string, tell: Tell) => Effect.Effect<Sources, SettingsError>
}

export const NO_FILE: SettingsFile = {}

const decode = (schema: Schema.Decoder<SettingsFile>, text: string | undefined): Result.Result<Decoded, string> =>
  text === undefined
    ? Result.fail("line 1: it is not a text file")
    : Result.map(parseConfig(schema, text), ({ content, raw }) => {
        const bare = schema === McpFile ? bareServers(raw) : undefined
        return {
          content: bare ? { mcpServers: bare } : content,
          unknownKeys: unknownKeys(schema.ast, raw).filter(({ path }) => !(bare && Object.hasOwn(bare, path))),
        }
      })

export const makeSettingsFiles: Effect.Effect<SettingsFiles, never, Disk | Host> = Effect.gen(function* () {
  const disk = yield* Disk
  const host = yield* Host
  const machine = yield* Effect.context<Disk | Host>()
  const claudeJson = yield* makeClaudeJson
  const userPath = join(host.configDir, "settings.json")
  const claudePath = join(host.claudeDir, "settings.json")
  /** The user's file is asked for several times in each step, and parsed again only when its text has changed. */
  let known: { readonly text: string | undefined; readonly decoded: Decoded } | undefined

  const readFile = Effect.fnUntraced(function* (path: string, schema: Schema.Decoder<SettingsFile>) {
    if (!(yield* disk.stat(path))) return undefined
    const text = yield* readUserText(path).pipe(
      Effect.provideService(Disk, disk),
      Effect.mapError(({ message }) => new SettingsError({ message })),
    )
    if (schema === UserFile && known && known.text === text) return known.decoded
    const decoded = decode(schema, text)
    if (Result.isFailure(decoded)) return yield* new SettingsError({ message: `${path}, ${decoded.failure}.` })
    if (schema === UserFile) known = { text, decoded: decoded.success }
    return decoded.success
  })

  const read = (
    path: string,
    schema: Schema.Decoder<SettingsFile>,
    place: Place,
  ): Effect.Effect<ReadonlyArray<Source>, SettingsError> =>
    Effect.map(readFile(path, schema), (decoded) => (decoded ? [{ path, ...place, ...decoded }] : []))

  /** A repository of dotfiles holds the whole home folder, and is not the project of each folder in it. */
  const findProject = Effect.fnUntraced(function* (cwd: string) {
    const top = (yield* nearestGitTop(disk, cwd)) ?? cwd
    const holdsHome = top !== cwd && isInside(yield* disk.realPath(top), yield* disk.realPath(host.home))
    return { top, projectRoot: holdsHome ? cwd : top }
  })

  const sourcesIn = Effect.fnUntraced(function* (folder: string, tell: Tell) {
    const place: Place = { owner: "project", base: yield* disk.realPath(folder) }
    return [
      ...(yield* read(join(folder, ".claude/settings.json"), ClaudeFile, { ...place, root: place.base })),
      ...(yield* read(join(folder, ".claude/settings.local.json"), ClaudeFile, { ...place, root: place.base })),
      // A broken `.mcp.json` is only a warning: it holds no deny rules, so a session is safe without it.
      ...(yield* Effect.catch(read(join(folder, ".mcp.json"), McpFile, place), ({ message }) => {
        tell("fault", `No server was started from ${message}`)
        return Effect.succeed([])
      })),
      ...(yield* read(join(folder, ".tandem/settings.json"), ProjectFile, place)),
    ]
  })

  const ownSources = Effect.fnUntraced(function* (cwd: string, tell: Tell): Effect.fn.Return<Sources, SettingsError> {
    const { top, projectRoot } = yield* findProject(cwd)
    const base = yield* disk.realPath(cwd)
    const root = yield* disk.realPath(host.claudeDir)
    const own = yield* read(userPath, UserFile, { owner: "user", base })
    const claude = [
      ...(yield* claudeJson(base, [base, yield* disk.realPath(projectRoot)], tell)),
      ...(yield* read(claudePath, ClaudeFile, { owner: "claude", base, root })),
    ]
    const found = (yield* Effect.forEach(new Set([projectRoot, cwd]), (folder) => sourcesIn(folder, tell))).flat()
    // In the home folder, the user's file for Claude Code is where a project's would be.
    const project = yield* Effect.filter(found, ({ path }) =>
      Effect.map(
        disk.realPath(dirname(path)),
        (folder) => join(folder, basename(path)) !== join(root, "settings.json"),
      ),
    )
    const above = top === projectRoot ? [] : yield* sourcesIn(top, tell)
    return { projectRoot, cwd: base, claude, own, project, above }
  })

  /**
   * A worktree has the settings of the user's tree, untracked files included, with their paths starting from the worktree.
   * Its own files can only restrict it, so what a task writes there grants nothing and asks for no new trust.
   */
  const worktreeSources = Effect.fnUntraced(function* (cwd: string, worktree: Worktree, tell: Tell) {
    const { claude, own, project } = yield* ownSources(inProject(cwd, worktree), tell)
    const anchor = (source: Source): Source => ({
      ...source,
      base: inWorktree(source.base, worktree),
      baseInProject: source.base,
      root: source.root && inWorktree(source.root, worktree),
    })
    const above = yield* Effect.forEach(new Set([worktree.path, cwd]), (folder) => sourcesIn(folder, tell))
    return {
      projectRoot: worktree.path,
      cwd,
      worktree,
      claude: claude.map(anchor),
      own: own.map(anchor),
      project: project.map(anchor),
      above: above.flat(),
    }
  })

  return {
    user: Effect.map(readFile(userPath, UserFile), (decoded) => decoded?.content ?? NO_FILE),
    sourcesFor: Effect.fnUntraced(function* (cwd, tell) {
      const worktree = yield* Effect.provideContext(worktreeAt(cwd), machine)
      return yield* worktree ? worktreeSources(yield* disk.realPath(cwd), worktree, tell) : ownSources(cwd, tell)
    }),
  }
})
