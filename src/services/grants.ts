/** Settings together with what the trusted files grant. Nothing of an untrusted file's grants gets in. */
import { Effect } from "effect"
import type { Configuration, GrantsOnTrust, Owner, ProjectGrants } from "./settings.ts"

export interface Granted {
  readonly settings: Configuration
  /** If it is trusted. */
  readonly project: ProjectGrants | undefined
  /** Those whose grants still wait for trust. */
  readonly waiting: ReadonlySet<Owner>
}

export const withGrants = Effect.fnUntraced(function* <E, R>(
  loaded: Configuration,
  isTrusted: (grants: GrantsOnTrust) => Effect.Effect<boolean, E, R>,
): Effect.fn.Return<Granted, E, R> {
  const waiting = new Set<Owner>()
  for (const grants of [loaded.claude, loaded.project]) {
    if (grants && !(yield* isTrusted(grants))) waiting.add(grants.owner)
  }
  const claude = waiting.has("claude") ? undefined : loaded.claude
  const project = waiting.has("project") ? undefined : loaded.project
  // Of two servers with one name, the later wins.
  const all = [claude, loaded, project].filter((grants) => grants !== undefined)
  const settings: Configuration = {
    ...loaded,
    shell: project?.shell ?? loaded.shell,
    model: project?.model ?? loaded.model,
    mode: project?.mode ?? loaded.mode ?? claude?.mode,
    allow: all.flatMap(({ allow }) => allow),
    directories: all.flatMap(({ directories }) => directories),
    servers: all.flatMap(({ servers }) => servers),
    hooks: all.flatMap(({ hooks }) => hooks),
  }
  return { settings, project, waiting }
})
