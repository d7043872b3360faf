/** A sandboxed command's variables: the user's, with the session's proxy and the project's own caches. */
import * as fs from "node:fs"
import { join } from "../../domain/path.ts"
import type { SandboxView } from "../../domain/sandbox/confinement.ts"
import type { Environment } from "../../services/host.ts"
import type { Enclosure } from "../../services/sandbox.ts"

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
