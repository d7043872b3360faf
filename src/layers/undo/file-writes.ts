/**
 * A file is written in place, so that its links, owner and attributes stay, and a kill can therefore tear it. So both
 * of its texts are put in the session's folder first, and taken away afterwards. Whoever finds them there finishes the write.
 */
import { Effect, Layer, Option, Schema } from "effect"
import { basename, join } from "../../domain/path.ts"
import { newId } from "../../domain/random.ts"
import { Disk } from "../../services/disk.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { FileWrites } from "../../services/session/file-writes.ts"
import { setAsideFolder } from "./folders.ts"

/** An intent is the file that holds both texts. This is its first line. The old bytes follow it, and then the new. */
const Heading = Schema.fromJsonString(
  Schema.Struct({ path: Schema.String, oldLength: Schema.optional(Schema.Natural) }),
)

/** Whether `found` is on the way from one text to the other. Anything else is someone's later work. */
const isTorn = (found: Buffer, old: Buffer, wanted: Buffer, existed: boolean): boolean =>
  !(existed && found.equals(old)) &&
  !found.equals(wanted) &&
  found.length >= old.length &&
  found.every((byte, at) => byte === old[at] || byte === wanted[at])

const make = Effect.gen(function* () {
  const disk = yield* Disk
  const { folder } = yield* CurrentSession
  const intents = join(folder, "writing")

  const swap: FileWrites["Service"]["swap"] = Effect.fnUntraced(function* (path, expected, bytes) {
    const intent = join(intents, yield* newId)
    const heading = JSON.stringify({ path, oldLength: expected?.length })
    yield* disk.writePrivate(intent, Buffer.concat([Buffer.from(`${heading}\n`), expected ?? Buffer.of(), bytes]))
    return yield* Effect.ensuring(disk.swap(path, expected, bytes), Effect.ignore(disk.remove(intent)))
  }, Effect.uninterruptible)

  const mendOne = Effect.fnUntraced(function* (name: string) {
    const intent = Buffer.from((yield* disk.read(join(intents, name), Infinity)) ?? [])
    const start = intent.indexOf("\n") + 1
    const heading = Schema.decodeUnknownOption(Heading)(intent.toString("utf8", 0, start))
    // An intent that is still a draft was never acted on.
    if (Option.isNone(heading) || name.endsWith(".tmp")) return []
    const { path, oldLength = 0 } = heading.value
    const [old, wanted] = [intent.subarray(start, start + oldLength), intent.subarray(start + oldLength)]
    const found = yield* disk
      .read(path, Math.max(old.length, wanted.length))
      .pipe(Effect.orElseSucceed(() => undefined))
    if (!found || !isTorn(Buffer.from(found), old, wanted, heading.value.oldLength !== undefined)) return []
    const setAside = join(setAsideFolder(folder, `torn-${name}`), basename(path))
    yield* disk.writePrivate(setAside, found)
    return (yield* disk.swap(path, found, wanted)) ? [{ path, setAside }] : []
  })

  return FileWrites.of({
    swap,
    mend: Effect.gen(function* () {
      const mended = yield* Effect.forEach(yield* disk.list(intents), (name) =>
        mendOne(name).pipe(
          Effect.tap(() => disk.remove(join(intents, name))),
          Effect.catch(({ message }) => Effect.as(Effect.logError(`A torn file was not mended. ${message}`), [])),
        ),
      )
      return mended.flat()
    }),
  })
})

export const wholeWrites: Layer.Layer<FileWrites, never, CurrentSession | Disk> = Layer.effect(FileWrites, make)
