/** What a sandbox lets a command see and change. Every path is absolute, and has its links resolved. */
import { isInside } from "../path.ts"

export interface Place {
  readonly path: string
  readonly isFolder: boolean
  /** To tell it from whatever may take its name. */
  readonly inode: number
}

export interface Hidden extends Place {
  /** A file in the view's `stateFolder` that commands see in its place. */
  readonly substitute?: string
}

/** What holds for all the commands of a session. All else can be read, and not written. */
export interface SandboxView {
  readonly roots: ReadonlyArray<string>
  /** Those of repositories. They are read-only unless a command's confinement says otherwise. */
  readonly gitFolders: ReadonlyArray<string>
  /** For the project's package caches. */
  readonly cache: string
  /** These stay in sight, though they may be inside a folder that is hidden or private. */
  readonly readable: ReadonlyArray<string>
  readonly hidden: ReadonlyArray<Hidden>
  /** The sandbox's own files, which no command sees. */
  readonly stateFolder: string
}

/** What holds for one command, on top of the view. */
export interface Confinement {
  /** The git folders that it may write. All that such a command starts ends with it. */
  readonly writable: ReadonlyArray<Place>
  readonly readOnly: ReadonlyArray<Place>
  readonly hidden: ReadonlyArray<Hidden>
  /** These cannot be moved by renaming a folder above them. */
  readonly anchored: ReadonlyArray<string>
}

export const outermost = (paths: ReadonlyArray<string>): ReadonlyArray<string> =>
  [...new Set(paths)].filter((path, _, all) => !all.some((other) => other !== path && isInside(other, path)))

/** From the home folder. */
export const CREDENTIAL_STORES: ReadonlyArray<string> = `
  .ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pgpass .my.cnf .pypirc .vault-token .password-store .pki
  .terraformrc .terraform.d/credentials.tfrc.json .gem/credentials .cargo/credentials .cargo/credentials.toml
  .m2/settings-security.xml .composer/auth.json .oci .s3cfg .boto .databrickscfg .fly .Xauthority
  .bash_history .zsh_history .claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json
  .pi/agent/auth.json .cache/huggingface/token .mozilla .thunderbird
  .config/gh .config/glab-cli .config/hub .config/gcloud .config/git/credentials .config/github-copilot .config/op
  .config/rclone .config/doctl .config/sops .config/containers/auth.json .config/google-chrome .config/chromium
  .config/BraveSoftware .config/microsoft-edge .local/share/keyrings .local/share/kwalletd .local/share/opencode/auth.json
  Library/Keychains Library/Cookies Library/Safari`
  .trim()
  .split(/\s+/)
  .concat(["Google", "Firefox"].map((name) => `Library/Application Support/${name}`))

/** Settings that may hold a token. Commands see them without it, since they also name the registry. */
export const SETTINGS_WITH_TOKENS: ReadonlyArray<string> = [".npmrc", ".yarnrc.yml"]

export const withoutTokens = (settings: string): string =>
  settings.replace(/^.*(_auth|_password|npmAuth).*$/gim, "").replace(/\/\/[^\s/@]+@/g, "//")
