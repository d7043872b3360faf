/** The image on the clipboard, from whichever of the usual programs is installed. None is taken from the project's folder. */
import { Data, Effect, Option, Stream } from "effect"
import { imageType } from "../../domain/files/image.ts"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"

export class ClipboardError extends Data.TaggedError("ClipboardError")<{ readonly message: string }> {}

interface Reader {
  readonly name: string
  readonly args: ReadonlyArray<string>
  readonly decode?: (output: Buffer) => Buffer
}

const WAIT_MS = 5000

const ON_LINUX: ReadonlyArray<Reader> = [
  { name: "wl-paste", args: ["--no-newline", "--type", "image/png"] },
  { name: "xclip", args: ["-selection", "clipboard", "-t", "image/png", "-o"] },
]

const ON_MACOS: ReadonlyArray<Reader> = [
  { name: "pngpaste", args: ["-"] },
  {
    name: "osascript",
    args: ["-e", "the clipboard as «class PNGf»"],
    decode: (output) => Buffer.from(/PNGf([\dA-F]+)/.exec(output.toString("latin1"))?.[1] ?? "", "hex"),
  },
]

export const clipboardImage = Effect.fnUntraced(function* (
  cwd: string,
): Effect.fn.Return<Uint8Array, ClipboardError, Host | Processes> {
  const processes = yield* Processes
  const readers = (yield* Host).platform === "macOS" ? ON_MACOS : ON_LINUX
  let isInstalled = false
  for (const { name, args, decode } of readers) {
    const command = yield* Effect.option(processes.find(name, [cwd]))
    if (Option.isNone(command)) continue
    isInstalled = true
    const output = yield* processes.spawn({ command: command.value, args, cwd: "/", awayFrom: [cwd] }).pipe(
      Effect.flatMap(({ stdout }) => Stream.runCollect(stdout)),
      Effect.scoped,
      Effect.timeout(WAIT_MS),
      Effect.orElseSucceed(() => []),
      Effect.map((chunks) => Buffer.concat(chunks)),
    )
    const bytes = decode?.(output) ?? output
    if (imageType(bytes)) return bytes
  }
  const needed = readers.map(({ name }) => name).join(" or ")
  return yield* new ClipboardError({
    message: isInstalled
      ? "There is no image on the clipboard."
      : `Pasting an image needs ${needed}. An image's path in the prompt attaches it too.`,
  })
})
