/** The `Settings` service, on the user's files and a project's. Reading them starts nothing. */
import { Effect, Layer } from "effect"
import { join } from "../../domain/path.ts"
import { inert } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { type Configuration, type Finding, Settings, type SettingsError } from "../../services/settings.ts"
import { providersOf } from "../model/providers.ts"
import { configurationOf } from "./configuration.ts"
import { makeSettingsFiles, NO_FILE } from "./files.ts"
import { nameIdleRules } from "./idle-rules.ts"
import { makeSavedAnswers } from "./saved-answers.ts"
import type { Tell } from "./source.ts"
import { nameUnusedKeys } from "./unused-keys.ts"

const make = Effect.gen(function* () {
  const disk = yield* Disk
  const host = yield* Host
  const files = yield* makeSettingsFiles
  const saved = yield* makeSavedAnswers
  const trustPath = (digest: string): string => join(host.dataDir, "trusted", digest)

  let latest = { file: NO_FILE, providers: providersOf({}, host.env) }
  const providers = Effect.map(files.user, (file) => {
    if (file !== latest.file) latest = { file, providers: providersOf(file.providers ?? {}, host.env) }
    return latest.providers
  })
  /** A step asks a dozen times. No word of a change can arrive within one round of the event loop. */
  let isCurrent = false
  const current = Effect.suspend(() => {
    if (isCurrent) return Effect.succeed(latest)
    isCurrent = true
    setImmediate(() => (isCurrent = false))
    return Effect.map(Effect.ignore(providers), () => latest)
  })

  const load = Effect.fnUntraced(function* (cwd: string): Effect.fn.Return<Configuration, SettingsError> {
    const told = new Map<string, Finding>()
    const tell: Tell = (level, text) => told.set(text, { level, text: inert(text) })
    const sources = yield* files.sourcesFor(cwd, tell)
    const used = [...sources.claude, ...sources.own, ...sources.project]
    yield* nameIdleRules(sources, host.home, tell)
    const configuration = configurationOf(sources, yield* providers, host, tell)
    const unused = nameUnusedKeys(used, tell)
    const findings = [...told.values()]
    return {
      ...configuration,
      saved: yield* saved.read(sources.projectRoot),
      findings,
      warnings: [...findings.flatMap(({ level, text }) => (level === "remark" ? [] : text)), ...unused.map(inert)],
    }
  })

  return Settings.of({
    user: files.user,
    providers,
    latestUser: Effect.map(current, ({ file }) => file),
    latestProviders: Effect.map(current, ({ providers }) => providers),
    load,
    changeSaved: saved.change,
    isTrusted: ({ digest, widestDigest }) =>
      Effect.map(Effect.forEach(new Set([digest, widestDigest].map(trustPath)), disk.stat), (kept) =>
        kept.some(Boolean),
      ),
    trust: ({ digest }) => disk.writePrivate(trustPath(digest), ""),
  })
})

export const settingsFiles: Layer.Layer<Settings, never, Disk | Host> = Layer.effect(Settings, make)
