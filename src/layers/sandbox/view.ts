/** Works out what all of a session's sandboxed commands see. */
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { Effect } from "effect"
import { digest } from "../../domain/digest.ts"
import { isAbsolute, join } from "../../domain/path.ts"
import {
  CREDENTIAL_STORES,
  type Hidden,
  type SandboxView,
  SETTINGS_WITH_TOKENS,
  withoutTokens,
} from "../../domain/sandbox/confinement.ts"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import { type SandboxError } from "../../services/sandbox.ts"
import { outputFolder } from "../../services/session/current-session.ts"
import { makePrivateFolder, orUndefined } from "../system/syscalls.ts"
import { attempt } from "./attempt.ts"
import { projectCache } from "./folders.ts"
import { placesOf } from "./places.ts"

/** Stores what commands see in place of a file, and gives its name. That comes from the text, so a command that is running keeps the one that it has. */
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

export interface ViewOptions {
  readonly roots: ReadonlyArray<string>
  readonly projectRoot: string
  readonly gitFolders: ReadonlyArray<string>
  readonly readable: ReadonlyArray<string>
  /** Where the sandbox keeps its own files, and a command's long output. */
  readonly sessionFolder: string
}

export const viewOf = Effect.fnUntraced(function* (
  options: ViewOptions,
): Effect.fn.Return<SandboxView, SandboxError, Host | Processes> {
  const host = yield* Host
  const { PATH = "" } = yield* (yield* Processes).environment()
  const { roots, projectRoot, gitFolders, readable, sessionFolder } = options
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
      cache: own(projectCache(host.dataDir, projectRoot)),
      readable: [...new Set([own(outputFolder(sessionFolder)), ...inSight, ...programs])].filter(
        (path) => !/^\/(tmp|run)?$/.test(path),
      ),
      hidden: secretsOf(host, stateFolder),
      stateFolder,
    }
  })
})
