/** A project's saved "always" answers. They are in the user's data, where the project cannot add to them. Its worktrees share them. */
import { Effect, Option, Schema } from "effect"
import { listedFolder, worktreeAt } from "../../agent/session/worktree-places.ts"
import { nameDigest } from "../../domain/digest.ts"
import { MAX_CONFIG_BYTES } from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import { SavedAnswer } from "../../domain/settings/schema.ts"
import { inWorktree } from "../../domain/worktree.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { type Settings, SettingsError } from "../../services/settings.ts"

const decode = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Array(SavedAnswer)))

const withFolders = (
  answers: ReadonlyArray<SavedAnswer>,
  move: (cwd: string) => Effect.Effect<string>,
): Effect.Effect<ReadonlyArray<SavedAnswer>> =>
  Effect.forEach(answers, (answer) => Effect.map(move(answer.cwd), (cwd) => ({ ...answer, cwd })))

export const makeSavedAnswers = Effect.gen(function* () {
  const disk = yield* Disk
  const { dataDir } = yield* Host
  const onMachine = Effect.provideContext(yield* Effect.context<Disk | Host>())
  const pathOf = (projectRoot: string): Effect.Effect<string> =>
    Effect.map(onMachine(listedFolder(projectRoot)), (real) => join(dataDir, "answers", `${nameDigest(real)}.json`))
  const failure = ({ message }: { readonly message: string }): SettingsError => new SettingsError({ message })

  /** A damaged file is an error, since it may hold a rejection. */
  const read = Effect.fnUntraced(function* (projectRoot: string) {
    const path = yield* pathOf(projectRoot)
    const bytes = yield* Effect.mapError(disk.read(path, MAX_CONFIG_BYTES), failure)
    const saved = bytes ? Option.getOrUndefined(decode(new TextDecoder().decode(bytes))) : []
    if (!saved)
      return yield* failure({ message: `${path} is damaged. Remove it to drop this project's saved answers.` })
    const worktree = yield* onMachine(worktreeAt(projectRoot))
    return worktree
      ? yield* withFolders(saved, (cwd) => Effect.map(disk.realPath(cwd), (real) => inWorktree(real, worktree)))
      : saved
  })

  const change: Settings["Service"]["changeSaved"] = Effect.fnUntraced(function* (projectRoot, update) {
    const changed = yield* withFolders(update(yield* read(projectRoot)), (cwd) => onMachine(listedFolder(cwd)))
    const latest = new Map(changed.map((answer) => [`${answer.cwd}\0${answer.rule}`, answer]))
    yield* Effect.mapError(disk.writePrivate(yield* pathOf(projectRoot), JSON.stringify([...latest.values()])), failure)
  })

  return { read, change }
})
