/** Works out what all of a session's sandboxed commands see, and the environment that they get. */
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { Effect } from "effect"
import { digest } from "../../domain/digest.ts"
import { isAbsolute, join } from "../../domain/path.ts"
import {
  CREDENTIAL_STORES,
  type Hidden,
  type Place,
  type SandboxView,
  SETTINGS_WITH_TOKENS,
  withoutTokens,
} from "../../domain/sandbox/confinement.ts"
import { type Environment, Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import { type Enclosure, SandboxError } from "../../services/sandbox.ts"
import { linkStats, makePrivateFolder, orUndefined, reasonOf } from "../system/syscalls.ts"

export const attempt = <A>(call: () => A): Effect.Effect<A, SandboxError> =>
  Effect.try({ try: call, catch: (error) => new SandboxError({ message: reasonOf(error) }) })

/** What is at a path, or where its links lead. Undefined if there is nothing. */
export const placeOf = (given: string): Place | undefined => {
  const path = fs.existsSync(given) ? orUndefined(() => fs.realpathSync.native(given)) : undefined
  const stats = path === undefined ? undefined : linkStats(path)
  return path && stats ? { path, isFolder: stats.isDirectory(), inode: stats.ino } : undefined
}

export const placesOf = (paths: ReadonlyArray<string>): ReadonlyArray<Place> =>
  paths.flatMap((path) => placeOf(path) ?? [])

/** Gives the file's name. That comes from its text, so a command that is running keeps the one that it has. */
export const keepSubstitute = (stateFolder: string, kind: string, text: string): string => {
  const name = `${kind}-${digest(text)}`
  if (!fs.existsSync(join(stateFolder, name))) fs.writeFileSync(join(stateFolder, name), text)
  return name
}

const secretsOf = ({ home, env, configDir, dataDir }: Host["Service"], stateFolder: string): ReadonlyArray<Hidden> => {
  const inHome = (name: string): ReadonlyArray<string> => [
    join(home, name),
    ...(env.XDG_CONFIG_HOME && name.startsWith(".config/") ? [join(env.XDG_CONFIG_HOME, name.slice(8))] : []),
  ]
  const named = [
    env.GNUPGHOME,
    env.KUBECONFIG,
    env.DOCKER_CONFIG,
    env.AWS_SHARED_CREDENTIALS_FILE,
    env.GOOGLE_APPLICATION_CREDENTIALS,
  ]
  const codeCache = join(tmpdir(), `tandem-cache-${process.getuid?.()}`)
  const stores = [
    configDir,
    dataDir,
    codeCache,
    ...CREDENTIAL_STORES.flatMap(inHome),
    ...named.flatMap((path) => path || []),
  ]
  const cleaned = placesOf(SETTINGS_WITH_TOKENS.flatMap(inHome)).flatMap((place) => {
    const text = orUndefined(() => fs.readFileSync(place.path, "utf8")) ?? ""
    return withoutTokens(text) === text
      ? []
      : [{ ...place, substitute: keepSubstitute(stateFolder, "settings", withoutTokens(text)) }]
  })
  return [...placesOf(stores.filter(isAbsolute)), ...cleaned]
}

export interface Grounds {
  readonly roots: ReadonlyArray<string>
  readonly projectRoot: string
  readonly gitFolders: ReadonlyArray<string>
  readonly readable: ReadonlyArray<string>
  /** Where the sandbox keeps its own files, and a command's long output. */
  readonly sessionFolder: string
}

export const viewOf = Effect.fnUntraced(function* (
  grounds: Grounds,
): Effect.fn.Return<SandboxView, SandboxError, Host | Processes> {
  const host = yield* Host
  const { PATH = "" } = yield* (yield* Processes).environment()
  const { roots, projectRoot, gitFolders, readable, sessionFolder } = grounds
  return yield* attempt(() => {
    const own = (path: string): string => {
      if (!fs.existsSync(path)) makePrivateFolder(path)
      return fs.realpathSync.native(path)
    }
    const stateFolder = own(join(sessionFolder, "sandbox"))
    // The programs, the project or the whole home may lie in a folder that the sandbox has its own of, such as /tmp.
    const programs = PATH.split(":").filter(
      (folder) => /^\/(tmp|var\/tmp|run)\/./.test(folder) && fs.existsSync(folder),
    )
    const inSight = placesOf([...readable, host.home, projectRoot]).map(({ path }) => path)
    return {
      roots: placesOf(roots).map(({ path }) => path),
      gitFolders,
      cache: own(join(host.dataDir, "caches", digest(projectRoot))),
      readable: [...new Set([own(join(sessionFolder, "output")), ...inSight, ...programs])].filter(
        (path) => !/^\/(tmp|run)?$/.test(path),
      ),
      hidden: secretsOf(host, stateFolder),
      stateFolder,
    }
  })
})

const CACHES = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  npm_package_config_node_gyp_devdir: "node-gyp",
  PNPM_HOME: "pnpm",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-global",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  CARGO_HOME: "cargo",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
}

/** These lead to the user's own agents, buses and displays, or name another proxy or cache. */
const DROPPED =
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|(WAYLAND_)?DISPLAY|TMUX|.*_PROXY|npm_config_(noproxy|cache))$/i

/** `caller` tells the proxy which command a connection is from. */
export const sandboxEnvironment = (
  env: Environment,
  { cache }: SandboxView,
  enclosure: Enclosure,
  caller: string,
): Environment => {
  const proxy = `http://${caller}:x@127.0.0.1:${enclosure.proxyPort}`
  const direct = "localhost,127.0.0.1,::1,0.0.0.0"
  const browsers = join(env.XDG_CACHE_HOME || join(env.HOME ?? "/", ".cache"), "ms-playwright")
  const proxies = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "http_proxy",
    "https_proxy",
    "npm_config_proxy",
    "npm_config_https_proxy",
  ]
  return {
    ...Object.fromEntries(Object.entries(env).map(([name, value]) => [name, DROPPED.test(name) ? undefined : value])),
    ...Object.fromEntries(Object.entries(CACHES).map(([name, folder]) => [name, join(cache, folder)])),
    ...Object.fromEntries(proxies.map((name) => [name, proxy])),
    // Playwright would otherwise look for the user's browsers in the project's cache.
    PLAYWRIGHT_BROWSERS_PATH: env.PLAYWRIGHT_BROWSERS_PATH ?? (fs.existsSync(browsers) ? browsers : undefined),
    NO_PROXY: direct,
    no_proxy: direct,
    // From Node 24 on, its `fetch` then obeys those.
    NODE_USE_ENV_PROXY: "1",
    // A look for a newer version would be a question about a domain, even in `npm test`.
    npm_config_update_notifier: "false",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    TMPDIR: enclosure.tmpFolder,
    TMP: undefined,
    TEMP: undefined,
  }
}
